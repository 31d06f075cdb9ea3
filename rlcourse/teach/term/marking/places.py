"""Which courses a Jupyter server may open for marking.

Opening a course runs its `nbgrader_config.py`, and students can hand in a file of that name. So an
address never holds a path, only the key of a course in which the user has run `rlcourse mark`.
"""

from pathlib import Path

from jupyter_core.paths import jupyter_data_dir

from rlcourse.errors import CourseError
from rlcourse.teach.files import digest, write_whole

PREFIX = "rlcourse/mark"


def remember(root: Path) -> str:
    """Returns the course's key."""
    key = digest(str(root))[:12]
    write_whole(_folder() / key, str(root))
    return key


def recall(key: str) -> Path:
    if not (key.isalnum() and (_folder() / key).is_file()):
        raise CourseError("This server does not know that course. Run `rlcourse mark` in it.")
    return Path((_folder() / key).read_text(encoding="utf-8"))


def _folder() -> Path:
    return Path(jupyter_data_dir(), "rlcourse", "courses")
