"""Hidden checks, a module for each assignment. Private: see docs/exercises.md."""
