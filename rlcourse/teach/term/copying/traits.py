"""What is a writer's own in a piece of work: all but what the course gave to everyone."""

import builtins
import keyword
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field

WORDS_IN_A_PHRASE = 5
TOKENS_IN_A_RUN = 10
MAX_CHARACTERS = 20_000  # of one answer; the rest is not compared
_FIXED = {*keyword.kwlist, *dir(builtins), "np"}
# Unlike Python's own tokenizer, it takes magics and broken code.
_TOKEN = re.compile(
    r"""(?P<remark>\#.*|"{3}(?s:.*?)"{3}|'{3}(?s:.*?)'{3})|(?P<text>"[^"\n]*"|'[^'\n]*')"""
    r"|\.?[^\W\d]\w*|\d[\d.]*|\S"
)
_FORMULA = re.compile(r"\$\$[^$]*\$\$|\$[^$]*\$|\\[(\[][^\n]{0,300}?\\[)\]]|\]\([^\s()]*\)")

Run = tuple[str, ...]


def words_of(text: str) -> list[str]:
    """Formulas are left out, since right ones are alike. A Chinese character counts as a word."""
    plain = _FORMULA.sub(" ", unicodedata.normalize("NFKC", text[:MAX_CHARACTERS]).casefold())
    return re.findall(r"[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+", plain)


def runs(items: list[str], length: int) -> list[Run]:
    return [tuple(items[start : start + length]) for start in range(len(items) - length + 1)]


@dataclass
class Traits:
    """Of one answer, or of all the material that students were given."""

    phrases: set[Run] = field(default_factory=set)  # of prose
    comments: set[Run] = field(default_factory=set)  # the words of each line
    names: set[str] = field(default_factory=set)
    shape: set[Run] = field(default_factory=set)  # of code, whatever its names and layout

    @classmethod
    def of(cls, text: str, is_code: bool) -> "Traits":
        if not is_code:
            return cls(phrases=set(runs(words_of(text), WORDS_IN_A_PHRASE)))
        traits, tokens = cls(), []
        for match in _TOKEN.finditer(text[:MAX_CHARACTERS]):
            token = match[0]
            if match["remark"]:
                lines = (tuple(words_of(line)) for line in token.splitlines())
                traits.comments.update(line for line in lines if len(line) >= 3)
            elif token.isidentifier() and token not in _FIXED:
                traits.names.add(token)
                tokens.append("name")
            else:
                tokens.append("text" if match["text"] else token)
        traits.shape = set(runs(tokens, TOKENS_IN_A_RUN))
        return traits

    @classmethod
    def union(cls, many: Iterable["Traits"]) -> "Traits":
        whole = cls()
        for traits in many:
            for kind, found in vars(traits).items():
                getattr(whole, kind).update(found)
        return whole

    def __sub__(self, given: "Traits") -> "Traits":
        return Traits(**{kind: own - getattr(given, kind) for kind, own in vars(self).items()})
