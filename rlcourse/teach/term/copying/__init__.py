"""Strong evidence of copying, for the report. Nothing here writes to the gradebook."""
