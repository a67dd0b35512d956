"""Which roads to widen or build, given that drivers take their own quickest routes."""
