"""The smallest thing that earns marks."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Part:
    """The marks for one property of an answer. `message` is safe to show to the student."""

    name: str
    points: float
    max_points: float
    message: str
    mistake: str | None = None
    section: str | None = None
