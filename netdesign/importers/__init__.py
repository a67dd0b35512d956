"""Scenarios from other sources: OpenStreetMap, GTFS, TNTP, the paper, and folders of tables."""
