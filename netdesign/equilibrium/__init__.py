"""What passengers do, given capacities."""
