"""Working out which of a student's cells is which of the assignment's."""

from collections import defaultdict

from nbformat import NotebookNode
from nbgrader.utils import compute_checksum

from rlcourse.teach.grading import names
from rlcourse.teach.grading.stamp import Handout
from rlcourse.teach.grading.template import Role, Template


class Matching:
    """Cells are known by their places in the student's notebook, slots by theirs in the source.

    `homes[cell]` is the slot that a cell came from, going by grade id, then cell id, then text.
    `rivals[slot]` are the cells with work for an answer slot, going by function name first.
    `chosen[slot]` is the cell that is graded.
    """

    def __init__(self, template: Template, notebook: NotebookNode) -> None:
        cells = notebook.cells
        self.template, self.slots, self.cells = template, template.slots, cells
        self.notebook, self.handout = notebook, Handout(notebook)
        self.homes = self._find_homes()
        self.copies: dict[int, list[int]] = defaultdict(list)
        for cell, slot in self.homes.items():
            self.copies[slot].append(cell)
        self._functions = [names.functions(cell.source) for cell in cells]
        answers = [place for place, slot in enumerate(self.slots) if slot.role is Role.ANSWER]
        self.rivals = {slot: found for slot in answers if (found := self._find_work(slot))}
        self.chosen = {slot: self._choose(slot) for slot in self.rivals}

    def is_this_assignment(self) -> bool:
        """Exercises decide, as assignments may share their set-up and their questions' ids."""
        exercises = [
            place
            for place, slot in enumerate(self.slots)
            if slot.is_code and slot.role in (Role.ANSWER, Role.TEST)
        ]
        if any(self.copies[place] for place in exercises):
            return True
        if any(
            c.is_answer and c.grade_id and i not in self.homes for i, c in enumerate(self.cells)
        ):
            return False
        return any(place in self.chosen for place in exercises) if exercises else bool(self.homes)

    def likeness(self) -> int:
        """How many cells are as in this notebook, by id and by text. Others may share grade ids."""
        pairs = [(self.cells[cell], self.slots[slot].cell) for cell, slot in self.homes.items()]
        return sum(1 + (a.id == b.id) + (a.source.strip() == b.source.strip()) for a, b in pairs)

    def work(self) -> dict[str, str]:
        """The text of each answer that was worked on."""
        return {self.slots[s].name: self.cells[c].source.strip() for s, c in self.chosen.items()}

    def added_text(self, cell: int, slot: int) -> str:
        """The lines of a text cell that its slot was not released with."""
        if not self.is_edited(cell, slot):
            return ""
        given = {line.strip() for line in self.slots[slot].full.splitlines()} | {""}
        lines = self.cells[cell].source.splitlines()
        return "\n".join(line for line in lines if line.strip() not in given)

    def is_edited(self, cell: int, slot: int) -> bool:
        """The checksum recognises a cell of an earlier release, whose text has changed since."""
        found, place = self.cells[cell], self.slots[slot]
        if found.source.strip() in (place.cell.source.strip(), place.full.strip(), ""):
            return False
        if self.handout.had_text(found.source):
            return False
        comments_count = not place.is_code or place.points is not None
        if not comments_count and names.code_lines(found.source) == names.code_lines(
            place.cell.source
        ):
            return False
        if not (place.name and found.checksum):
            return True
        return bool(
            found.checksum != compute_checksum(NotebookNode(place.cell, source=found.source))
        )

    def _find_homes(self) -> dict[int, int]:
        by_name = {slot.name: place for place, slot in enumerate(self.slots) if slot.name}
        by_id = {slot.cell.id: place for place, slot in enumerate(self.slots)}
        by_text = defaultdict(list)
        for place, slot in enumerate(self.slots):
            by_text[slot.cell.source.strip()].append(place)
        homes, last = {}, -1
        for index, cell in enumerate(self.cells):
            home = by_name.get(cell.grade_id) if cell.grade_id else by_id.get(cell.id)
            text = "" if cell.grade_id else cell.source.strip()
            if home is None and text and (same := by_text.get(text)):
                home = next((place for place in same if place > last), same[-1])
            if home is not None:
                homes[index] = last = home
        # A cell to fill in, such as `NAME = ""`, is known by the names that it sets.
        for place, slot in enumerate(self.slots):
            if slot.role is Role.OPEN and not slot.is_experiment and place not in homes.values():
                wanted = names.defined(slot.cell.source)
                for index, cell in enumerate(self.cells):
                    is_free = index not in homes and cell.cell_type == "code"
                    if is_free and wanted and names.defined(cell.source) == wanted:
                        homes[index] = place
                        break
        return dict(sorted(homes.items()))

    def _find_work(self, slot: int) -> list[int]:
        function, own = self.slots[slot].function, self.copies[slot]
        by_name = [
            index
            for index, cell in enumerate(self.cells)
            if function in self._functions[index]
            and (cell.cell_type == "code" or index in own)
            and self._is_meant_for(index, slot)
        ]
        for candidates in (by_name, own):
            if worked := [cell for cell in candidates if self._is_worked(cell, slot)]:
                return worked
        return []

    def _is_meant_for(self, cell: int, slot: int) -> bool:
        """Where several exercises define the same name, a cell answers the one that it is in."""
        function = self.slots[slot].function
        sharing = [
            place
            for place, other in enumerate(self.slots)
            if other.role is Role.ANSWER and function in names.functions(other.cell.source)
        ]
        if len(sharing) == 1 or self.homes.get(cell) in sharing:
            return len(sharing) == 1 or self.homes[cell] == slot
        if above := [home for index, home in self.homes.items() if index <= cell]:
            open_ones = [p for p in sharing if max(p, self.template.test_of(p)) > above[-1]]
            begun = [place for place in open_ones if place <= above[-1]]
            return slot == (begun[-1:] or open_ones or sharing[-1:])[0]
        turn = sum(function in defined for defined in self._functions[:cell])
        return slot == sharing[min(turn, len(sharing) - 1)]

    def _is_worked(self, cell: int, slot: int) -> bool:
        home = self.homes.get(cell, slot)
        return bool(self.cells[cell].attachments or self.is_edited(cell, home))

    def _choose(self, slot: int) -> int:
        """The one in force when its test runs, else the one in the answer cell, else the last."""
        rivals = self.rivals[slot]
        rivals = [cell for cell in rivals if not names.is_stub(self.cells[cell].source)] or rivals
        test = max(self.copies[self.template.test_of(slot)], default=-1)
        before_test = [cell for cell in rivals if cell < test]
        in_place = [cell for cell in rivals if self.homes.get(cell) == slot]
        return (before_test or in_place or rivals)[-1]
