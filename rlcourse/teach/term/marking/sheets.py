"""A sheet for each marker who cannot reach the server, and merging the sheets back."""

import csv
import io
import re
import secrets
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from string import ascii_uppercase as LETTERS

from rlcourse.errors import CourseError
from rlcourse.teach.course import Course
from rlcourse.teach.files import write_whole
from rlcourse.teach.gradebook.claims import Claim, SheetRow
from rlcourse.teach.gradebook.rubrics import follow_source, take_turn
from rlcourse.teach.lms.sheet import Sheet, number
from rlcourse.teach.term import markup
from rlcourse.teach.term.marking import views
from rlcourse.teach.term.marking.desk import MAX_COMMENT, Desk, Script, open_desk
from rlcourse.teach.term.output import PAGES, figure
from rlcourse.teach.term.table import Value, as_csv

COLUMNS = "answer", "question", "out_of", "items", "mark", "comment"
READ = "answer", "items", "mark", "comment"
NO_ITEM = "none"


def deal(course: Course, assignment: str, markers: list[str], force: bool) -> dict[Path, int]:
    """Share out the unmarked answers, with few questions to a marker. Returns each sheet's size.

    With `force`, answers that are out on earlier sheets are dealt again.
    """
    if not all(re.fullmatch(r"\w[\w .'-]{0,59}", name) for name in markers):
        raise CourseError("Name the markers with commas between them, such as ann,bo.")
    if len({name.casefold() for name in markers}) < len(markers):
        raise CourseError("Two of the markers have the same name.")
    with open_desk(course, assignment) as desk:
        follow_source(course, desk.book, desk.assignment)
        take_turn(desk.book)
        briefings = {briefing.cell: briefing for briefing in views.briefings(desk)}
        waiting = [s for cell in briefings for s in desk.scripts(cell) if not s.is_marked]
        free = [s for s in waiting if not s.claim or (force and s.claim.until is None)]
        free = [script for script in free if script.is_current]
        if not free:
            hint = " To deal again what is out on sheets, add --force." * bool(waiting)
            raise CourseError(f"No answer of {desk.assignment} is free to be marked.{hint}")
        sizes = {}
        for n, marker in enumerate(markers):
            if share := free[n * len(free) // len(markers) : (n + 1) * len(free) // len(markers)]:
                sizes[_write(desk, marker, share, briefings)] = len(share)
    return sizes


def _write(
    desk: Desk, marker: str, scripts: list[Script], briefings: dict[str, views.Briefing]
) -> Path:
    folder = desk.course.root / "reports" / f"{desk.assignment}_sheets"
    path, copy = folder / f"{marker}.csv", 1
    while path.exists():  # It may have been filled in.
        copy += 1
        path = folder / f"{marker} {copy}.csv"
    batch, rows, answers = secrets.token_hex(4), [], defaultdict(list)
    for n, script in enumerate(scripts, 1):
        code, briefing = f"S{batch}-{n}", briefings[script.rubric.cell]
        items = [item.id for item in script.rubric.items]
        desk.db.add(SheetRow(code, script.id, marker, script.text, items, script.comment))
        script.hold(code, marker, until=None)
        cells: tuple[Value, ...] = code, briefing.name, briefing.out_of, "", "", script.comment
        rows.append(dict(zip(COLUMNS, cells, strict=True)))
        answers[briefing].append((code, views.shown(views.cells_of(script)[0])))
    page = PAGES.get_template("mark_sheet.html").render(
        assignment=desk.assignment,
        sheet=path.name,
        answers=answers,
        rubrics=desk.rubrics,
        letters=LETTERS,
        markdown=markup.markdown,
    )
    write_whole(path.with_suffix(".html"), page)
    write_whole(path, "\ufeff" + as_csv(COLUMNS, rows))  # The BOM makes Excel keep UTF-8.
    return path


@dataclass(frozen=True)
class Filled:
    """One row of a sheet, as the marker left it."""

    code: str
    items: str
    mark: str
    comment: str
    where: str = field(compare=False)


@dataclass
class MergedSheets:
    saved: int = 0
    same: int = 0
    blank: int = 0
    conflicts: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)


class Disagreement(Exception):
    """A sheet and the gradebook say different things."""


def merge(course: Course, assignment: str, paths: list[Path], force: bool) -> MergedSheets:
    """Save each row that contradicts nothing. With `force`, a sheet overrules the gradebook."""
    files = [f for p in paths for f in (sorted(p.glob("[!.]*.csv")) if p.is_dir() else [p])]
    if not files:
        raise CourseError(f"There is no .csv file in {paths[0]}.")
    rows, done = [row for file in files for row in _read(file)], MergedSheets()
    with open_desk(course, assignment) as desk:
        scripts = {script.id: script for cell in desk.rubrics for script in desk.scripts(cell)}
        verdicts: dict[str, dict[Filled, SheetRow]] = defaultdict(dict)
        for row in rows:
            dealt = desk.db.get(SheetRow, row.code.capitalize())
            if dealt is None or dealt.grade_id not in scripts:
                done.refused.append(f"{row.where}: {row.code!r} is no answer of {desk.assignment}.")
            elif row.items or row.mark or row.comment not in ("", dealt.comment.strip()):
                verdicts[dealt.grade_id][row] = dealt
            else:
                done.blank += 1
        for grade_id, said in verdicts.items():
            script, places = scripts[grade_id], " and ".join(row.where for row in said)
            about = f"{places} ({script.work}, {script.rubric.cell.partition('/')[2]})"
            try:
                if len({(row.items, row.mark, row.comment) for row in said}) > 1:
                    raise Disagreement("these rows differ. Merge only the one that is right.")
                is_new = _take(script, *next(iter(said.items())), force)
                done.saved, done.same = done.saved + is_new, done.same + (not is_new)
            except Disagreement as error:
                done.conflicts.append(f"{about}: {error}")
            except CourseError as error:
                done.refused.append(f"{about}: {error}")
    return done


def _take(script: Script, row: Filled, dealt: SheetRow, force: bool) -> bool:
    """Returns whether anything changed. If it raises, nothing has."""
    if dealt.text != script.text or not script.is_current:
        raise Disagreement("the student has handed in again since the sheet was made.")
    items, typed = _items(row.items, dealt), _mark(row.mark)
    if len(row.comment) > MAX_COMMENT:
        raise CourseError(f"A comment may have {MAX_COMMENT:,} characters at most.")
    score = script.rubric.score(items) if typed is None else typed
    old = script.grade.manual_score if script.is_marked else None
    new_mark = bool(row.items or row.mark) and score != old
    new_comment = row.comment not in ("", script.comment.strip(), dealt.comment.strip())
    if new_mark and old is not None and not force:
        by = f" from {script.ticks.marker}" if script.ticks and script.ticks.marker else ""
        raise Disagreement(f"the sheet gives {figure(score)}, and it has {figure(old)}{by}.")
    if new_comment and script.comment != dealt.comment and not force:
        raise Disagreement(f"it has another comment, {script.comment[:60]!r}.")
    if new_mark:
        script.mark(items, typed, dealt.marker)
    if new_comment:
        script.write_comment(row.comment)
    if script.is_marked:
        script.desk.db.query(Claim).filter_by(grade_id=script.id, until=None).delete()
    return new_mark or new_comment


def _items(text: str, dealt: SheetRow) -> list[str]:
    ids = dict(zip(LETTERS, dealt.items, strict=False))
    letters = "" if text.casefold() == NO_ITEM else re.sub(r"[\s,;+]", "", text.upper())
    if not ids.keys() >= set(letters) or (text and not (ids and re.search(r"\w", text))):
        choice = f"letters from {' '.join(ids)}, or {NO_ITEM}" if ids else "nothing (no rubric)"
        raise CourseError(f"`items` is {text!r}. It takes {choice}.")
    return [ids[letter] for letter in letters]


def _mark(text: str) -> float | None:
    score = number(re.sub(r"^(?=[.,])", "0", text))
    if text and score is None:
        raise CourseError(f"`mark` is {text!r}, which is not a mark such as 1.5.")
    return score


def _read(path: Path) -> list[Filled]:
    sheet = Sheet(path)
    tables = (table for table in sheet.tables() if len(table[0].columns(*READ)) == len(READ))
    if (table := next(tables, None)) is None:
        raise CourseError(f"{path} lacks a marker's columns: {', '.join(READ)}.")
    header, rows = table
    columns = header.columns(*READ)
    filled = []
    for row in rows:
        code, items, mark = (row[column] for column in columns[:3])
        # The cells were normalised for matching names, which would turn x² into x2.
        lines = io.StringIO(row.text, newline=None)
        typed = next(csv.reader(lines, delimiter=sheet.delimiter, skipinitialspace=True))
        comment = "".join(typed[columns[3] : columns[3] + 1]).strip()
        if re.search("[\ud800-\udfff]", comment):
            raise CourseError(f"Line {row.line} of {path} is not UTF-8. Save it as CSV UTF-8.")
        if any(row.cells[len(header.cells) :]):
            raise CourseError(f"Line {row.line} of {path} has more cells than the header.")
        comment = re.sub(r"^'(?=[=+@-])", "", comment)  # as `as_csv` guarded it
        filled.append(Filled(code, items, mark, comment, f"{path.name}, line {row.line}"))
    return filled
