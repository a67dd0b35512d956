"""Scenario and result folders, importers and built-in scenarios."""
