"""Random terms on each LMS: no mark reaches the wrong person, and no work is lost.

Each hand-in's written answer holds a number of its own, which the marker gives as its mark. So a
grade in the LMS's sheet shows exactly which hand-in it came from.
"""

import csv
import io
import re
import zipfile
from dataclasses import dataclass
from datetime import datetime, timedelta

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from rlcourse.teach.gradebook.results import load_results
from rlcourse.teach.term.collect import collect
from tests.term.conftest import copy_of
from tests.term.small_course import (
    HW,
    computer_in,
    configure,
    download,
    filled_in,
    graded_now,
    kept,
    run,
    work,
)

ASSIGNMENTS = {HW: "HW 1", "hw3_again": "HW 3"}
NAMES = ["Student A", "Student A", "Student Á", "Student B", "कमला शर्मा"]
ZONES = ["UTC", "Pacific/Auckland", "America/Los_Angeles", "Asia/Kolkata"]
START, DUE = datetime(2020, 2, 1, 9), datetime(2020, 2, 1, 23, 59)


@dataclass(frozen=True)
class HandIn:
    number: int  # They come five hours apart, in this order.
    student: int

    @property
    def time(self):
        return START + timedelta(hours=5 * self.number)

    @property
    def mark(self):
        return (self.number + 1) / 10


@dataclass
class Site:
    """One assignment on an LMS. `groups` has each student's group, or is None."""

    lms: str
    names: list
    title: str
    participants: list
    groups: list | None
    hand_ins: list

    def team(self, student):
        return student if self.groups is None else self.groups[student]

    def latest(self, student, moment):
        own = [h for h in self.hand_ins[:moment] if self.team(h.student) == self.team(student)]
        return own[-1] if own else None

    def files(self, moment):
        """What is in the download once so many hand-ins have come."""
        if self.lms in ("Blackboard", "Brightspace"):
            return {self.file_name(h): h for h in self.hand_ins[:moment]}
        latest = {self.latest(student, moment) for student in range(len(self.names))} - {None}
        return {self.file_name(h): h for h in latest}

    def file_name(self, h):
        s, name = h.student, self.names[h.student]
        group = None if self.groups is None else self.groups[s] + 1
        if self.lms == "Moodle":
            sender = f"Team {group}_{group}" if group else f"{name}_{self.participants[s]}"
            return f"{sender}_assignsubmission_file/x.ipynb"
        if self.lms == "Canvas":
            sender = f"rockets_{group}" if group else "".join(name.lower().split()[::-1])
            return f"{sender}{'_LATE' * (h.time > DUE)}_{s + 1}_{900 + h.number}_x.ipynb"
        if self.lms == "Blackboard":
            return f"{self.title}_u{s}_attempt_{h.time:%Y-%m-%d-%H-%M-%S}_x.ipynb"
        return f"{s + 1}-46 - A0{s}_{name.replace(' ', '_')}_{h.time:%b %d, %Y %I%M %p}_x.ipynb"

    def rows(self, moment):
        """The grade sheet, with its grades in the last column."""
        people = [(s, *name.split()) for s, name in enumerate(self.names)]
        if self.lms == "Canvas":
            rows = [[f"{last}, {first}", s + 1, f"u{s}", ""] for s, first, last in people]
            header = ["Student", "ID", "SIS Login ID", f"{self.title} (5)"]
            return [header, ["Points Possible", "", "", 10], *rows]
        if self.lms == "Blackboard":
            header = ["Last Name", "First Name", "Username", f"{self.title} [Total Pts: 10] |5"]
            return [header, *([last, first, f"u{s}", ""] for s, first, last in people)]
        if self.lms == "Brightspace":
            header = ["OrgDefinedId", "Username", f"{self.title} Points Grade <MaxPoints:10>"]
            return [header, *([f"#A0{s}", f"#u{s}", ""] for s, _, _ in people)]
        rows = [["Identifier", "Full name", "Email address", "Last modified (submission)"]]
        for s, name in enumerate(self.names):
            last = self.latest(s, moment)
            time = f"{last.time:%A, %d %B %Y, %I:%M %p}" if last else "-"
            rows.append([f"Participant {self.participants[s]}", name, f"u{s}@example.org", time])
        for row, group in zip(rows, ["Group", *(self.groups or ())], strict=False):
            row += [group if group == "Group" else f"Team {group + 1}"] if self.groups else []
        return [rows[0] + ["Maximum grade", "Grade"], *(row + [10, ""] for row in rows[1:])]

    @property
    def expected(self):
        return [self.grade(student) for student in range(len(self.names))]

    def grade(self, student):
        last = self.latest(student, len(self.hand_ins))
        if last is None:
            return None
        days = max(0, -((DUE - last.time) // timedelta(days=1)))
        return pytest.approx(8 + last.mark - (min(days, 1) if self.lms == "Canvas" else days))


@st.composite
def terms(draw, lms):
    names = draw(st.lists(st.sampled_from(NAMES), min_size=2, max_size=4))
    students, sites, downloads = range(len(names)), {}, []
    for n, (assignment, title) in enumerate(ASSIGNMENTS.items()):
        groups = draw(st.none() | st.tuples(*(st.integers(0, 1) for _ in students)))
        senders = draw(st.lists(st.sampled_from(students), min_size=1, max_size=6))
        hand_ins = [HandIn(number, student) for number, student in enumerate(senders)]
        participants = draw(st.permutations([4 * n + s + 1 for s in students]))
        sites[assignment] = Site(lms, names, title, participants, groups, hand_ins)
        moments = draw(st.lists(st.integers(1, len(senders)), max_size=2))
        downloads += [(assignment, moment, False) for moment in [*moments, len(senders)]]
        downloads += [(assignment, m, True) for m in moments[:1]]  # unpacked, without its dates
    habits = st.tuples(st.sampled_from(ZONES), st.booleans())
    return sites, [(*each, *draw(habits)) for each in draw(st.permutations(downloads))]


def save(path, rows):
    out = io.StringIO()
    csv.writer(out).writerows(rows)
    path.write_text(out.getvalue(), encoding="utf-8")
    return path


def sheets(course, site, moment):
    found = {"roster": save(course.root / "roster.csv", site.rows(moment))}
    if site.groups and site.lms != "Moodle":
        members = [[f"u{s}", f"Rockets_{group + 1}"] for s, group in enumerate(site.groups)]
        found["groups"] = save(course.root / "groups.csv", [["Login", "Group"], *members])
    return found


def student_number(result):
    return re.findall(r"\d", result.email or result.lms_user_id or result.student_id)[-1]


def mark_written_answers(course, assignment):
    with course.gradebook() as book:
        for owner in {r.work_of for r in load_results(course, assignment) if r.exercises}:
            notebook = course.autograded(owner, assignment) / f"{assignment}.ipynb"
            grade = book.find_grade("why", assignment, assignment, owner)
            grade.manual_score = float(re.search(r"Worth ([\d.]+)", notebook.read_text("utf-8"))[1])
            grade.needs_manual_grade = False
        book.db.commit()


@pytest.fixture(scope="module")
def two_assignments(released_master, tmp_path_factory):
    course = copy_of(released_master, tmp_path_factory.mktemp("two"))
    course.source("hw3_again").parent.mkdir()
    course.source("hw3_again").write_bytes(course.source(HW).read_bytes())
    run(course.root, "release", "hw3_again")
    for assignment in ASSIGNMENTS:
        run(course.root, "due", assignment, str(DUE))
    return configure(course, "c.Term.late_penalty = 10")


@pytest.mark.parametrize("lms", ["Moodle", "Canvas", "Blackboard", "Brightspace"])
@settings(derandomize=True, max_examples=7, deadline=None, phases=[Phase.generate])
@given(data=st.data())
def test_every_grade_is_for_the_students_own_or_their_groups_latest_work(
    two_assignments, tmp_path_factory, lms, data
):
    sites, downloads = data.draw(terms(lms))
    course, handed_in = copy_of(two_assignments, tmp_path_factory.mktemp("term")), set()
    for n, (assignment, moment, unpack, zone, with_sheets) in enumerate(downloads):
        site = sites[assignment]
        files = {
            name: work(course, 8, assignment, why=f"Worth {h.mark}")
            for name, h in site.files(moment).items()
        }
        handed_in |= set(files.values())
        date = site.hand_ins[moment - 1].time + timedelta(hours=1)
        path = download(course, files, date=date.timetuple()[:6])
        if unpack:
            with zipfile.ZipFile(path) as archive:
                archive.extractall(path := course.root / f"unpacked{n}")
        # Without them, these are listed as not placed or as in doubt, which other tests cover.
        needs_sheets = site.lms == "Moodle" and any(
            u for a, _, u, *_ in downloads if a == assignment
        )
        needs_sheets |= site.lms == "Canvas" and bool(site.groups)
        with computer_in(zone):
            options = sheets(course, site, moment) if with_sheets or needs_sheets else {}
            assert not collect(course, assignment, path, **options).unplaced
    assert handed_in <= kept(course)

    # A Moodle worksheet that is only filled must give the grades of one that was also collected.
    stored = lms != "Moodle" or data.draw(st.booleans())
    for assignment, site in sites.items() if stored else ():
        collect(course, assignment, **sheets(course, site, len(site.hand_ins)))
    for assignment, site in sites.items():
        assert graded_now(course, assignment) == len({site.team(h.student) for h in site.hand_ins})
        mark_written_answers(course, assignment)
        rows = site.rows(len(site.hand_ins))
        grades = filled_in(course, save(course.root / "t.csv", rows), rows[0][-1], assignment)[0]
        assert [float(g) if g else None for g in grades[-len(site.names) :]] == site.expected

    for assignment, site in () if stored else sites.items():
        collect(course, assignment, **sheets(course, site, len(site.hand_ins)))
    for assignment, site in sites.items():  # The gradebook has each student once, with that grade.
        results = sorted(load_results(course, assignment), key=student_number)
        assert [result.total for result in results] == site.expected
