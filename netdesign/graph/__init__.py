"""The directed graph that routes run on, and its hierarchy for shortest paths."""
