"""Reading and writing files: tables, scenario and result folders, and exports."""
