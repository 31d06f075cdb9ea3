"""The errors that the package raises on purpose."""

HUGE = 1e12  # a value past this has diverged
BLEW_UP = "the values grew without bound or became NaN. Check the update and its step size"


class CourseError(Exception):
    """A problem that the user can put right. A command prints it without a traceback."""


class Diverged(ArithmeticError):
    """A learning run blew up, or got stuck in an episode that does not end."""
