"""Right and wrong answers for testing the checks, each kept as edits to the reference answer."""

import re
import textwrap
from dataclasses import dataclass

from rlcourse.errors import CourseError

BODY = "<the whole solution>"
STARTER_TAG = "find-the-bug"
_SOLUTION = re.compile(r"^( *)### BEGIN SOLUTION\n(.*?)^ *### END SOLUTION\n?", re.M | re.S)


@dataclass(frozen=True)
class Sample:
    """A whole answer cell. `mistake` is the label that it should be given, if it has one."""

    source: str
    correct: bool
    mistake: str | None


@dataclass(frozen=True)
class AnswerCell:
    """An answer cell of a source notebook.

    In a cell tagged "find-the-bug", the code that students start from follows the solution.
    """

    source: str
    has_starter: bool

    def solved(self, body: str | None = None) -> str:
        """The cell as a student would complete it: with the reference, or with another `body`."""

        def fill(match: re.Match[str]) -> str:
            if body is None:
                return match[2]
            return textwrap.indent(textwrap.dedent(body).strip("\n"), match[1]) + "\n"

        end = list(_SOLUTION.finditer(self.source))[-1].end() if self.has_starter else None
        return _SOLUTION.sub(fill, self.source[:end])

    def released(self) -> str:
        """The cell as a student first sees it."""
        if self.has_starter:
            return _SOLUTION.sub("", self.source)
        return self.solved("# YOUR CODE HERE\nraise NotImplementedError()")


@dataclass(frozen=True)
class Edits:
    """Pairs of old and new text, and what the result should earn."""

    texts: tuple[str, ...]
    correct: bool
    mistake: str | None = None

    def apply(self, cell: AnswerCell) -> str:
        source = cell.solved()
        for old, new in zip(self.texts[::2], self.texts[1::2], strict=True):
            if old == BODY:
                source = cell.solved(new)
                continue
            found = list(re.finditer(".*?".join(map(re.escape, old.split("..."))), source, re.S))
            if len(found) != 1:
                raise CourseError(f"{old!r} occurs {len(found)} times, not once, in:\n{source}")
            start, end = found[0].span()
            line = source[source.rfind("\n", 0, start) + 1 :]
            indent = " " * (len(line) - len(line.lstrip(" ")))
            source = source[:start] + new.replace("\n", "\n" + indent) + source[end:]
        return source


def right(*texts: str) -> Edits:
    """A correct answer: old text, new text, old text, new text, and so on.

    Each old text must occur once. In it, `...` stands for anything, and `BODY` is the whole
    solution. Later lines of a new text are indented like the line that it starts on.
    """
    return Edits(texts, correct=True)


def wrong(mistake: str | None, *texts: str) -> Edits:
    """A wrong answer, edited as for `right`, with its mistake's key; None if it has no name."""
    return Edits(texts, correct=False, mistake=mistake)
