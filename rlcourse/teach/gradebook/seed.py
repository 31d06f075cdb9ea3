"""The term's seed, from which the grader draws a contest's tasks.

It is `c.Term.seed` mixed with a secret that each course folder draws for itself. So the setting
may be short, or public, and a student still cannot work out the tasks.
"""

import contextlib
import re
import secrets

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course
from rlcourse.teach.files import digest
from rlcourse.teach.gradebook.settings import Term

SEED_FILE = "gradebook.db.seed"  # so named that it is ignored, copied and archived with the marks
_SECRET = re.compile(r"[0-9a-f]{32}")


def term_seed(course: Course) -> int:
    """The first call in a course folder draws its secret."""
    path = course.root / SEED_FILE
    try:
        with contextlib.suppress(FileExistsError), path.open("x", encoding="utf-8") as file:
            file.write(secrets.token_hex(16) + "\n")
        secret = path.read_text(encoding="utf-8-sig", errors="replace").strip()
    except OSError as error:
        raise CourseError(f"Cannot use {path}: {error.strerror}.") from error
    if not _SECRET.fullmatch(secret):
        raise CourseError(
            f"{path} is damaged. Restore it, or delete it to draw new tasks and grade again."
        )
    return int(digest(secret, Term.of(course.config).seed), 16)
