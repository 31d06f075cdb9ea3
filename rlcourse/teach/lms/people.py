"""A person as an LMS's files know them, and how their names are compared."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

UNKNOWN_LETTER = "\ufffd"  # stands for a byte of a sheet that was not saved as UTF-8
EMAIL = re.compile(r"[^@\s]+@[^@\s]+")


@dataclass(frozen=True)
class Person:
    """Someone in a download or a sheet. In a download it may also be a whole group.

    `layout` names the LMS. `key` tells people apart within one assignment, and `user_id` across
    the course. `logins` are the other ids that they go by.
    """

    layout: str
    key: str
    name: str = ""
    user_id: str | None = None
    email: str | None = None
    logins: tuple[str, ...] = ()


def words(name: str) -> list[str]:
    """The runs of letters and digits. Vowel signs, as in Devanagari or Thai, count as letters."""
    return "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in name).split()


@lru_cache(maxsize=1 << 14)
def folded(name: str) -> str:
    """A name without what varies between an LMS's files: case, punctuation, Unicode form."""
    return "".join(words(unicodedata.normalize("NFKC", name).casefold()))


def slug(name: str, joint: str = "_") -> str:
    """A name as part of an id: lower case, without accents."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
    return unicodedata.normalize("NFC", joint.join(words(plain)).lower())


def same_name(one: str, other: str) -> bool:
    """Whether two spellings agree, given that a sheet may have lost its accented letters."""
    if UNKNOWN_LETTER in one + other:
        one, other = (re.sub(r"[^\x00-\x7f]", "", name) for name in (one, other))
    return folded(one) == folded(other)
