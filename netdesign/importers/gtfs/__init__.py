"""Scenarios from GTFS feeds."""
