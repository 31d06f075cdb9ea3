"""Gives each person in a download or a sheet the same student id every time, never another's."""

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import count

from nbgrader.api import Gradebook, Student

from rlcourse.errors import CourseError
from rlcourse.teach.gradebook.arrangements import Login, read_logins
from rlcourse.teach.lms import LAYOUTS, PLAIN
from rlcourse.teach.lms.people import UNKNOWN_LETTER, Person, folded
from rlcourse.teach.term.attempts import safe_name

ADDED = "Not in the gradebook until now."
NAMESAKE = (
    "Another student has this name. Only --roster, with email addresses, can tell which of them "
    "handed in other assignments."
)


def full_name(first: str | None, last: str | None) -> str:
    return " ".join(part for part in (first, last) if part)


class Directory:
    """Finds a student by what an instructor would write: an id, an email address or a name."""

    def __init__(self, book: Gradebook) -> None:
        logins = read_logins(book)
        self.ids: set[str] = set()
        self.by_id: dict[str, set[str]] = defaultdict(set)
        self.by_name: dict[str, set[str]] = defaultdict(set)
        for s in book.db.query(Student):
            self.ids.add(s.id)
            for alias in filter(None, (s.id, s.lms_user_id, s.email, *logins[s.id])):
                self.by_id[alias.casefold()].add(s.id)
            names = full_name(s.first_name, s.last_name), full_name(s.last_name, s.first_name), s.id
            for name in filter(None, map(folded, names)):
                self.by_name[name].add(s.id)

    def matches(self, text: str) -> set[str]:
        if text in self.ids:
            return {text}
        return self.by_id.get(text.casefold()) or self.by_name.get(folded(text), set())

    def find(self, typed: str) -> str | None:
        """The one student meant, if any. A near miss is more likely a slip than somebody new."""
        found, wanted = self.matches(typed), folded(typed)
        if len(found) == 1:
            return min(found)
        if not found:
            known = {folded(alias): ids for alias, ids in (self.by_id | self.by_name).items()}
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
    """The gradebook's students, as the people of one download or one sheet are matched to them."""

    def __init__(self, book: Gradebook, other_ids: Collection[str] = ()) -> None:
        """`other_ids` have work, but may not be in the gradebook."""
        self.book = book
        self.notes: list[tuple[str, str]] = []
        self.logins = read_logins(book)
        self.students = {name: Student(id=name) for name in other_ids}
        self.students |= {str(student.id): student for student in book.db.query(Student)}

    def find(
        self, people: Sequence[Person], holders: Mapping[str, str], taken: Collection[str] = ()
    ) -> dict[str, str]:
        """The student ids of those who have one, by key. No id is given to two. Changes nothing.

        `holders` says under whom a key's work is filed. `taken` are known to be other people.
        """
        students = sorted(self.students.values(), key=lambda s: bool(s.lms_user_id))  # Last wins.
        by_user = {s.lms_user_id: s.id for s in students if s.lms_user_id}
        by_email = {s.email.casefold(): s.id for s in students if s.email}
        emails = {person.email.casefold() for person in people if person.email}
        names = Counter(map(_name_of, people))
        found: dict[str, str] = {}
        for person in people:
            holder = self.students.get(holders.get(person.key, ""))
            if person.email and not person.user_id:
                # Without a worksheet, a name alone may have led to a namesake.
                email = (holder.email or "").casefold() if holder else ""
                wrong = email and (email in emails or names[_name_of(person)] > 1)
                if wrong or person.email.casefold() in by_email:
                    holder = None
            student = (holder.id if holder else None) or by_user.get(person.user_id)
            student = student or by_email.get((person.email or "").casefold())
            if student and student not in found.values():
                found[person.key] = student
        return found | self._likely(people, found, {*taken, *found.values()}, names)

    def _likely(
        self, people: Sequence[Person], found: dict[str, str], taken: set[str], names: Counter[str]
    ) -> dict[str, str]:
        """Goes by an id, then by a login in any case, then by a name that nobody else has."""
        by_login, by_name = defaultdict(set), defaultdict(set)
        for s in self.students.values():
            for known_as in s.id, *self.logins[s.id]:
                by_login[known_as.casefold()].add(s.id)
            by_name[folded(full_name(s.first_name, s.last_name) or s.id)].add(s.id)

        def own_id(person: Person) -> set[str]:
            wanted = LAYOUTS[person.layout].student_id(person, alone=False)
            exact = {wanted, *person.logins} & self.students.keys()
            alike = (s for login in person.logins for s in by_login[login.casefold()])
            return exact or {s for s in alike if not self.logins[s].isdisjoint(person.logins)}

        def login(person: Person) -> set[str]:
            logins = [person.key] if person.layout == PLAIN.name else [person.user_id]
            known_as = map(safe_name, filter(None, [*logins, *person.logins]))
            return {student for name in known_as for student in by_login[name.casefold()]}

        def name(person: Person) -> set[str]:
            usable = LAYOUTS[person.layout].links_by_name or " " in _shown(person)
            if not (usable and _name_of(person) and names[_name_of(person)] == 1):
                return set()
            return by_name[_name_of(person)] | by_name[folded(_shown(person))]

        likely: dict[str, str] = {}
        for evidence in own_id, login, name:
            waiting = [p for p in people if p.key not in found and p.key not in likely]
            wishes = [(p, min(ids)) for p in waiting if len(ids := evidence(p)) == 1]
            claims = Counter(student for _, student in wishes)
            for person, student in wishes:
                known = self.students[student]
                other_user = person.user_id and known.lms_user_id
                other_email = person.email and known.email and evidence is not own_id
                if claims[student] == 1 and not (student in taken or other_user or other_email):
                    likely[person.key] = student
                    taken.add(student)
        return likely

    def rules_out(self, student_id: str, person: Person) -> bool:
        """Whether a student has another email address than this person, or only other logins."""
        student, logins = self.students.get(student_id), self.logins[student_id]
        if student and student.email and person.email:
            return bool(student.email.casefold() != person.email.casefold())
        ours, theirs = ({login.casefold() for login in each} for each in (logins, person.logins))
        return bool(ours and theirs) and ours.isdisjoint(theirs)

    def enrol(
        self, people: Sequence[Person], holders: Mapping[str, str], taken: Collection[str] = ()
    ) -> dict[str, str]:
        """As `find`, but adds those who are new, and records what is learnt of the others."""
        found = self.find(people, holders, taken)
        names = Counter(map(_name_of, people))
        used = {folded(full_name(s.first_name, s.last_name)) for s in self.students.values()}
        ids = {name.casefold() for name in self.students}
        for person in people:
            if person.key not in found:
                alone = names[_name_of(person)] == 1 and _name_of(person) not in used
                found[person.key] = self._new_id(person, alone, ids)
            self._record(found[person.key], person)
        self.book.db.commit()
        return found

    def _new_id(self, person: Person, alone: bool, ids: set[str]) -> str:
        lms = LAYOUTS[person.layout]
        wanted = safe_name(lms.student_id(person, alone).lstrip("."))
        choices = (f"{wanted}_{n}" if n > 1 else wanted for n in count(1))
        student = next(choice for choice in choices if choice.casefold() not in ids)
        ids.add(student.casefold())
        if not alone and person.name and lms.links_by_name and not (person.email or person.user_id):
            self.notes.append((student, NAMESAKE))
        return student

    def _record(self, student_id: str, person: Person) -> None:
        """Fills in what the gradebook lacks, and overwrites only a garbled or a one-word name."""
        student = self.students.setdefault(student_id, Student(id=student_id))
        self.book.db.add(student)
        # The formgrader writes names into its pages unescaped.
        name = " ".join(re.sub(r'[<>"]', " ", person.name).split())
        first, last = LAYOUTS[person.layout].first_and_last(name)
        garbled = UNKNOWN_LETTER in full_name(student.first_name, student.last_name)
        if (garbled and first) or (not student.first_name and (first or not student.last_name)):
            student.first_name, student.last_name = first or None, last or None
        student.lms_user_id = student.lms_user_id or person.user_id
        student.email = student.email or person.email
        logins = {person.key} if person.layout == PLAIN.name else set(person.logins)
        for login in logins - {student_id, student.email} - self.logins[student_id]:
            self.logins[student_id].add(login)
            self.book.db.add(Login(student_id, login))


def _shown(person: Person) -> str:
    """A plain folder may be named after the student in full."""
    return person.key if person.layout == PLAIN.name else person.name


def _name_of(person: Person) -> str:
    return folded(full_name(*LAYOUTS[person.layout].first_and_last(_shown(person))))
