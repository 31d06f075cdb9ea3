"""The tasks of the course. `Env(task)` turns any of them into an environment."""
