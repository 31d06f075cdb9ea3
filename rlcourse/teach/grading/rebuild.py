"""Rebuilding a submission from the source notebook and the student's own cells."""

from bisect import bisect
from collections import defaultdict
from typing import Any

from nbformat import NotebookNode
from nbgrader.preprocessors import NbGraderPreprocessor

from rlcourse.teach.grading import names
from rlcourse.teach.grading.matching import Matching
from rlcourse.teach.grading.template import Role, Slot, Template

_LOOK_ELSEWHERE = "This answer cell was not filled in. The answer may be in {}."


class Rebuild(NbGraderPreprocessor):
    """Returns the assignment as released, with the student's answers and added cells put in."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        builder = _Builder(resources["template"], nb, resources["documents"])
        notebook = builder.build()
        resources["repairs"] += builder.repairs
        resources["flags"] += builder.flags
        return notebook, resources


def is_students(cell: NotebookNode) -> bool:
    """Whether a cell of a rebuilt notebook holds the student's own text."""
    return "rlcourse" in cell.metadata


class _Builder:
    def __init__(self, template: Template, nb: NotebookNode, documents: list[str]) -> None:
        self.template, self.slots, self.cells = template, template.slots, nb.cells
        self.documents = documents
        self.match = Matching(template, nb)
        self.repairs: list[str] = []
        self.flags: list[str] = []
        self.placed: dict[int, int] = {}  # cell -> the slot that it fills
        self.added: dict[int, list[NotebookNode]] = defaultdict(list)  # slot -> cells before it

    def build(self) -> NotebookNode:
        for slot, cell in self.match.chosen.items():
            self.placed.setdefault(cell, slot)
        self._place_added_cells()
        filled = [self._fill(place, slot) for place, slot in enumerate(self.slots)]
        self._bring_helpers_forward(filled)
        self._point_to_stray_answers(filled)
        self._note_damage()
        cells = [c for place, cell in enumerate(filled) for c in (*self.added[place], cell)]
        cells += self.added[len(filled)]
        return NotebookNode(self.template.released, cells=cells)

    def _place_added_cells(self) -> None:
        """Each follows the cell that it followed, but never passes the answer that it preceded."""
        answers, place = sorted(self.placed), 0
        first_code = next((i for i, slot in enumerate(self.slots) if slot.is_code), 0)
        after_setup = first_code + (self.slots[first_code].role is Role.GIVEN)
        for index, cell in enumerate(self.cells):
            home = self.placed.get(index, self.match.homes.get(index))
            source = self._own_text(index)
            is_rival = any(index in rivals for rivals in self.match.rivals.values())
            if home is not None and not (source and self.slots[home].role is Role.ANSWER):
                place = home + 1
            if not source:
                continue
            target = place
            if (following := bisect(answers, index)) < len(answers):
                target = min(target, self.placed[answers[following]])
            for slot, rivals in self.match.rivals.items() if is_rival else ():
                if index in rivals and slot < target <= self.template.test_of(slot):
                    target = slot  # or it would replace the answer that is said to be graded
            if cell.cell_type == "code":
                target = max(target, after_setup)
            blank = NotebookNode(id=f"added-{index}", cell_type=cell.cell_type, metadata={})
            self.added[target].append(_written_by_student(blank, source, cell.attachments))

    def _own_text(self, index: int) -> str:
        """The text with which a cell is kept as an added one; empty if it is not kept."""
        cell, home = self.cells[index], self.match.homes.get(index)
        if index in self.placed or not cell.source.strip():
            return ""
        if home is None:
            withdrawn = cell.cell_type != "code" and self.match.handout.had_text(cell.source)
            return "" if withdrawn else str(cell.source)
        slot = self.slots[home]
        if slot.role is Role.OPEN and index == self.match.copies[home][0]:
            return ""
        if not slot.is_code:
            return "" if slot.role is Role.ANSWER else self.match.added_text(index, home)
        if slot.role in (Role.ANSWER, Role.OPEN):
            return cell.source if self.match.is_edited(index, home) else ""
        # A locked cell is restored, but an import or a helper that was typed into it is needed.
        return cell.source if names.defined(cell.source) - names.defined(slot.full) else ""

    def _fill(self, place: int, slot: Slot) -> NotebookNode:
        copies = self.match.copies[place]
        if slot.role is Role.ANSWER:
            return (
                self._code_answer(place, slot) if slot.is_code else self._text_answer(place, slot)
            )
        if slot.role is Role.OPEN and copies and self.match.is_edited(copies[0], place):
            return _written_by_student(slot.cell, self.cells[copies[0]].source)
        return NotebookNode(self.template.illustrated.get(slot.cell.id, slot.cell))

    def _code_answer(self, place: int, slot: Slot) -> NotebookNode:
        index = self.match.chosen.get(place)
        if index is None:
            return NotebookNode(slot.cell)
        cell = self.cells[index]
        versions = {self.cells[rival].source.strip() for rival in self.match.rivals[place]}
        if slot.function and len(versions) > 1:
            self.repairs.append(
                f"There are {len(versions)} different answers for {slot.name}. "
                f"Graded the one in cell {index + 1}, counting all cells from the top."
            )
            self.flags.append(self.repairs[-1])
        elif self.match.homes.get(index) != place:
            self.repairs.append(f"Found {slot.name} by its name, in cell {index + 1}.")
        if cell.cell_type != "code":
            self.repairs.append(f"Made the answer for {slot.name} a code cell again.")
        if self.placed[index] != place:
            other = self.slots[self.placed[index]].name
            return _written_by_student(slot.cell, f"# {slot.name} is defined above, with {other}.")
        return _written_by_student(slot.cell, cell.source)

    def _text_answer(self, place: int, slot: Slot) -> NotebookNode:
        """Every version is kept, as a person will read them."""
        texts = [self.cells[index] for index in self.match.rivals.get(place, [])]
        if not texts:
            for side in (place, place + 1):
                texts += filter(_is_prose, self.added[side])
                self.added[side] = [cell for cell in self.added[side] if not _is_prose(cell)]
            if texts:
                self.repairs.append(f"Took the answer for {slot.name} from a cell beside its own.")
        if texts:
            source = "\n\n---\n\n".join(dict.fromkeys(cell.source for cell in texts))
            images = {k: v for cell in texts for k, v in cell.get("attachments", {}).items()}
            return _written_by_student(slot.cell, source, images)
        return NotebookNode(slot.cell)

    def _point_to_stray_answers(self, filled: list[NotebookNode]) -> None:
        """An empty cell that a person marks gets 0 only if its answer can be nowhere else."""
        added = [cell for cells in self.added.values() for cell in cells]
        for place, slot in enumerate(self.slots):
            if slot.role is not Role.ANSWER or slot.points is None or is_students(filled[place]):
                continue
            alike = [c for c in added if (c.cell_type == "code" if slot.is_code else _is_prose(c))]
            in_a_cell = alike or self.added[place] or self.added[place + 1]
            if places := ["a cell that was added"] * bool(in_a_cell) + self.documents[:5]:
                note = _LOOK_ELSEWHERE.format(" or ".join(places))
                source = f"# {note}" if slot.is_code else f"*{note}*"
                filled[place] = _written_by_student(slot.cell, source)

    def _bring_helpers_forward(self, filled: list[NotebookNode]) -> None:
        """Move up a cell that was written below the answer's test, or the test, that needs it."""
        if not any(self.added.values()):
            return
        for place, slot in enumerate(self.slots):
            if place in self.match.chosen:
                self._move_up(filled, place, names.needed(filled[place].source))
            elif slot.role is Role.TEST:
                self._move_up(
                    filled, place, names.needed(slot.full) & {*self.template.answer_names}
                )

    def _move_up(self, filled: list[NotebookNode], slot: int, wanted: set[str]) -> None:
        test = self.template.test_of(slot)
        known = {
            name
            for cell, given in zip(filled[:test], self.slots, strict=False)
            if given.is_code and (given.role is not Role.ANSWER or is_students(cell))
            for name in names.defined(cell.source) - names.stubs(cell.source)
        }
        helpers = [
            (place, cell, names.defined(cell.source))
            for place in sorted(self.added)
            for cell in self.added[place]
            if cell.cell_type == "code"
        ]
        known.update(*(defined for place, _, defined in helpers if place <= test))
        late = {n: i for i, (_, _, defined) in enumerate(helpers) for n in defined - known}
        pending, moved = [wanted], {}
        while pending:
            for name in sorted(pending.pop() & late.keys()):
                if late[name] not in moved:
                    moved[late[name]] = name
                    pending.append(names.needed(helpers[late[name]][1].source))
        for number, name in sorted(moved.items()):
            place, cell, _ = helpers[number]
            self.added[place].remove(cell)
            self.added[slot].append(cell)
            self.repairs.append(f"Moved {name} above {self.slots[slot].name}, which needs it.")

    def _note_damage(self) -> None:
        deleted, copied, edited, newer = [], [], [], []
        for place, slot in enumerate(self.slots):
            copies = self.match.copies[place]
            if slot.is_experiment or not (slot.is_code or slot.role is Role.ANSWER):
                continue
            name = slot.name or f"cell {place + 1}"
            if not copies and place not in self.match.chosen:
                if self.match.handout.had(slot.cell):
                    deleted += [name] * bool(slot.name or slot.cell.source.strip())
                elif slot.role is Role.ANSWER:
                    newer.append(name)
            if len(copies) > 1:
                copied.append(name)
            if slot.role in (Role.TEST, Role.GIVEN):
                edited += [name] * any(self.match.is_edited(cell, place) for cell in copies)
        for what, cells in (
            ("Put back cells that were missing", deleted),
            ("Sorted out cells that were copied", copied),
            ("Restored locked cells that were edited", edited),
        ):
            if cells:
                self.repairs.append(f"{what}: {', '.join(cells)}.")
        if newer:
            self.flags.append(f"This is an earlier release, which lacks {', '.join(newer)}.")
        homes = self.match.homes
        order = list(dict.fromkeys(slot for slot in homes.values() if self.slots[slot].is_code))
        if order != sorted(order):
            self.repairs.append("Put the cells back in their order.")
        if any(s.name for s in self.slots) and not any(cell.grade_id for cell in self.cells):
            self.repairs.append("Restored the cells' grading labels, which had been stripped.")


def _is_prose(cell: NotebookNode) -> bool:
    """Markdown, or a code cell of nothing but comments or a long string."""
    lines = filter(None, map(str.strip, cell.source.splitlines()))
    is_string = cell.source.lstrip().startswith(('"""', "'''"))
    return cell.cell_type == "markdown" or is_string or all(line[0] == "#" for line in lines)


def _written_by_student(model: NotebookNode, source: str, images: Any = None) -> NotebookNode:
    metadata = NotebookNode(model.metadata, rlcourse={"student": True})
    cell = NotebookNode(model, source=source, metadata=metadata)
    if cell.cell_type == "code":
        cell.update(execution_count=None, outputs=[])
    elif images:
        cell.attachments = images
    return cell
