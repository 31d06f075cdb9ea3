"""The errors that the package raises on purpose."""


class CourseError(Exception):
    """A problem that the user can put right. A command prints it without a traceback."""


class Diverged(ArithmeticError):
    """A learning run blew up, or got stuck in an episode that does not end."""
