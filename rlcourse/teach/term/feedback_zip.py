"""The feedback pages as one zip, named as the LMS named the work, which is how it matches them."""

from pathlib import Path

from rlcourse.teach.course import Course
from rlcourse.teach.gradebook.arrangements import read_arrangements
from rlcourse.teach.gradebook.changes import copy_told
from rlcourse.teach.gradebook.digests import work_in
from rlcourse.teach.gradebook.migration import open_store
from rlcourse.teach.lms import LAYOUTS, PLAIN
from rlcourse.teach.term.attempts import History
from rlcourse.teach.term.feedback import PAGE, ZIP, page_path
from rlcourse.teach.term.output import new_zip

NO_UPLOAD = "They uploaded nothing, so send them the page."
IN_GROUP = "They uploaded nothing. They get the group's page only if the LMS has the groups too."


def pack(course: Course, assignment: str, students: list[str], path: Path) -> list[tuple[str, str]]:
    """Returns each student whose page is in a folder of their own instead, and why."""
    with open_store(course) as book:
        rows = read_arrangements(book, assignment)
        teams = {row.group: student for student, row in rows.items() if row.is_group}
        groups = {student: row.group for student, row in rows.items() if row.work_of}
        prefixes = {student: row.prefix for student, row in rows.items()}
    name, by_hand, from_lms = f"{assignment}_feedback.html", [], False
    with new_zip(path, "feedback") as archive:
        for student in students:
            page = page_path(course, student, assignment).read_text(encoding="utf-8")
            sender = teams.get(groups.get(student, ""), student)
            file, why = None, IN_GROUP if student in groups else NO_UPLOAD
            try:
                file = _as_reply(History(course, sender, assignment), name, page)
            except LookupError as error:
                why, from_lms = str(error), True
            if file is None and prefixes.get(student):
                file = PLAIN.feedback_file(prefixes[student], "", name, page)
            if file is None:
                by_hand.append((student, why))
            from_lms |= file is not None
            file = file or PLAIN.feedback_file(f"{student}/", "", name, page)
            if file[0] not in archive.NameToInfo:  # A group's page goes in once.
                archive.writestr(*file)
    with open_store(course) as book:
        copy_told(book, assignment, set(students), PAGE, ZIP)
    return by_hand if from_lms else []


def _as_reply(history: History, name: str, page: str) -> tuple[str, bytes] | None:
    """The page as a reply to the last upload. An emailed file has no name that the LMS knows."""
    uploads = [kept for kept in history.attempts if kept.receipt.prefix and not kept.receipt.mends]
    if not uploads:
        return None
    last = max(uploads, key=lambda kept: (kept.receipt.order or 0, kept.receipt.modified))
    # An old receipt does not say which file its prefix was for. Files of one type leave no doubt.
    files = {path.suffix: path.name for path in work_in(last.folder) if path.parent == last.folder}
    upload = last.receipt.upload or (files.popitem()[1] if len(files) == 1 else "")
    return LAYOUTS[last.receipt.layout].feedback_file(last.receipt.prefix, upload, name, page)
