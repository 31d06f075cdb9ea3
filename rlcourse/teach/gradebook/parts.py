"""The smallest thing that earns marks."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Part:
    """The marks for one property of an answer. `message` is safe to show to the student.

    For a lost mark, `message` is the whole explanation. `depends` repeats what it says the failure
    depends on, and `rerun` its line of Python that repeats the failing case.

    A contest's part has the agent's `score`, and in `error` half the width of its 95% interval.
    """

    name: str
    points: float
    max_points: float
    message: str
    mistake: str | None = None
    section: str | None = None
    depends: str | None = None
    rerun: str | None = None
    score: float | None = None
    error: float | None = None
