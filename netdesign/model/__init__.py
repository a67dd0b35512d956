"""The scenario, its arrays and its limits, and the plan."""
