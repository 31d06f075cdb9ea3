"""Gives each person in a download the same student id every time, and never another's."""

import difflib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

from nbgrader.api import Gradebook, Student

from rlcourse.errors import CourseError
from rlcourse.teach.term.attempts import safe_name
from rlcourse.teach.term.layouts import PLAIN

UNKNOWN_LETTER = "\ufffd"  # stands for a byte of a sheet that was not saved as UTF-8


@dataclass(frozen=True)
class Person:
    """Someone as a download or a roster knows them. See `Attempt` for the first four fields."""

    layout: str
    key: str
    name: str
    user_id: str | None = None
    email: str | None = None
    logins: tuple[str, ...] = ()

    @property
    def slug(self) -> str:
        """The name as part of an id: lower case, without accents."""
        plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", self.name))
        joint = "" if self.layout == "Canvas" else "_"  # as in Canvas's own file names
        return unicodedata.normalize("NFC", joint.join(re.findall(r"[^\W_]+", plain)).lower())


def folded(name: str) -> str:
    """A name without what varies between an LMS's files: case, punctuation, Unicode form."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def full_name(first: str | None, last: str | None) -> str:
    return " ".join(part for part in (first, last) if part)


def find_student(book: Gradebook, typed: str) -> str | None:
    """The id of the student with this id, LMS id, email address or name, if there is one.

    A near miss is an error: it is more likely a slip than somebody new.
    """
    known = defaultdict(set)
    for s in book.db.query(Student):
        if s.id == typed:
            return typed
        names = full_name(s.first_name, s.last_name), full_name(s.last_name, s.first_name)
        for alias in filter(None, (s.id, s.lms_user_id, s.email, *names)):
            known[folded(alias)].add(str(s.id))
    wanted = folded(typed)
    found = known.pop(wanted, set()) if wanted else set()
    if len(found) == 1:
        return found.pop()
    if not found:
        near = difflib.get_close_matches(wanted, known, cutoff=0.8)
        near += [alias for alias in known if len(wanted) > 2 and wanted in alias]
        found = {student for alias in near for student in known[alias]}
    if found:
        raise CourseError(
            f"No student has the id {typed!r}. Did you mean {' or '.join(sorted(found)[:5])}? "
            "To add somebody new, run `nbgrader db student add ID`."
        )
    return None


class Register:
    """The gradebook's students. `seen` maps a layout and key to who had it in this assignment."""

    def __init__(self, book: Gradebook, seen: dict[tuple[str, str], str]) -> None:
        self.book = book
        self.seen = seen
        self.notes: list[str] = []
        self.students = {str(student.id): student for student in book.db.query(Student)}
        self.ids = {name.casefold(): name for name in (*self.students, *seen.values())}
        self.by_user = {s.lms_user_id: s.id for s in self.students.values() if s.lms_user_id}
        self.by_email = {s.email.casefold(): s.id for s in self.students.values() if s.email}
        self.by_name = defaultdict(list)
        for student in self.students.values():
            self.by_name[folded(full_name(student.first_name, student.last_name))].append(student)

    def enrol(self, people: Iterable[Person]) -> dict[str, str]:
        """Finds or adds each person, and returns their student ids by key."""
        people = list(people)
        namesakes = Counter(folded(person.name) for person in people)
        found = {p.key: student for p in people if (student := self._certain(p, namesakes))}
        layouts = {person.layout for person in people}
        claimed = {s for (layout, _), s in self.seen.items() if layout in layouts}
        claimed |= set(found.values())
        for person in people:
            if person.key not in found:
                alone = namesakes[folded(person.name)] == 1
                student = self._likely(person, alone)
                if student is None or student in claimed:
                    student = self._new_id(person, alone)
                found[person.key] = student
                claimed.add(student)
            self._record(found[person.key], person)
        self.book.db.commit()
        return found

    def _certain(self, person: Person, namesakes: Counter[str]) -> str | None:
        own = person.key if person.layout == PLAIN else f"{person.slug}_{person.key}"
        seen = self.seen.get((person.layout, person.key))
        by_email = self.by_email.get((person.email or "").casefold())
        if person.email and namesakes[folded(person.name)] > 1:
            # Without a worksheet, the name alone may have led to the other one.
            holder = self.students.get(seen or "")
            if by_email or (holder and holder.email):
                return by_email
        by_id = own if own in self.students else None
        return seen or self.by_user.get(person.user_id) or by_email or by_id

    def _likely(self, person: Person, alone: bool) -> str | None:
        """The one student whom a login, or on Moodle a name, points to and nothing rules out."""
        logins = [person.key] if person.layout == PLAIN else [person.user_id, *person.logins]
        ids = [self.ids.get(safe_name(login).casefold()) for login in logins if login]
        matches = [self.students[name] for name in ids if name in self.students]
        if not matches and person.layout == "Moodle" and alone and folded(person.name):
            matches = self.by_name[folded(person.name)]
        if len({student.id for student in matches}) != 1:
            return None
        student = matches[0]
        conflict = (person.user_id and student.lms_user_id) or (person.email and student.email)
        return None if conflict else str(student.id)

    def _new_id(self, person: Person, alone: bool) -> str:
        name = person.slug
        if person.layout in (PLAIN, "Blackboard"):
            wanted = person.user_id or person.key
        elif person.layout == "Moodle" and name and alone and not self.by_name[folded(person.name)]:
            wanted = name
        else:
            wanted = f"{name}_{person.key}".lstrip("_")
        wanted = safe_name(wanted.lstrip("."))
        choices = (f"{wanted}_{n}" if n > 1 else wanted for n in count(1))
        student = next(choice for choice in choices if choice.casefold() not in self.ids)
        self.ids[student.casefold()] = student
        if person.layout == "Moodle" and wanted != name and not person.email:
            self.notes.append(
                f"{student}: more than one student is called {person.name}. Grades still reach "
                "the right row of the worksheet. Only --roster can tell which of them handed in "
                "other assignments."
            )
        return student

    def _record(self, student_id: str, person: Person) -> None:
        """Fills in what the gradebook lacks, and overwrites only a garbled name."""
        if student_id not in self.students:
            self.students[student_id] = Student(id=student_id)
            self.book.db.add(self.students[student_id])
        student = self.students[student_id]
        # The formgrader writes names into its pages unescaped.
        name = " ".join(re.sub(r'[<>"]', " ", person.name).split())
        if person.layout != "Moodle" and "," in name:
            last, _, first = name.partition(",")
        else:
            first, _, last = name.rpartition(" ")
        garbled = UNKNOWN_LETTER in full_name(student.first_name, student.last_name)
        if (garbled and first) or (not student.first_name and (first or not student.last_name)):
            student.first_name, student.last_name = first.strip() or None, last or None
        student.lms_user_id = student.lms_user_id or person.user_id
        student.email = student.email or person.email
