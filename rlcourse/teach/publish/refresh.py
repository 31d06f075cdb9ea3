"""Update an instructor's course from the material that came with the installed package."""

from pathlib import Path

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course, exclusive
from rlcourse.teach.publish.edition import working_copies
from rlcourse.teach.publish.init import CONTENTS, ignore_working_files, master_copy, material
from rlcourse.update.folder import UP_TO_DATE, Update
from rlcourse.update.record import Received


def take_installed(root: Path) -> str:
    """Update the sources, and then the working copies that `lab` made. Return what changed."""
    course, accounts = Course.find(root), []
    with exclusive(course):
        if course.root != master_copy().resolve():  # A checkout gets its sources from git.
            update = Update(course.root, Received.read(course.root))
            update.take_as_instructor(material(), CONTENTS)
            ignore_working_files(course.root)
            accounts += [update.apply(), *_already_out(course, [*update.writes])]
        update = Update(course.root, Received.read(course.root))
        for name in course.assignments:
            try:
                if (course.root / "assignments" / name).is_dir():
                    update.take_as_student(working_copies(Course.find(root), [name]))
            except CourseError as error:
                accounts.append(f"assignments/{name} is left as it was: {error}")
        accounts.append(update.apply())
    return "\n".join(account for account in accounts if account != UP_TO_DATE) or UP_TO_DATE


def _already_out(course: Course, changed: list[str]) -> list[str]:
    return [
        f"Students already have {name}, which has changed. Release it again, or they will be "
        "graded on questions that they have not seen. `rlcourse grade` regrades their work."
        for name in course.assignments
        if course.released(name).parent.exists() or course.submitters(name)
        if any(path.startswith(f"solutions/{name}/") for path in changed)
    ]
