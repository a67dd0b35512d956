"""Bus and rail lines: how often each should run, and where new ones should go."""
