"""Public names."""

# ruff: noqa: F401

from rlcourse.tasks.robot import delivery_robot
