"""Dates as text: nbgrader's `timestamp.txt`, and the dates in an LMS's files."""

import re
import unicodedata
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

from dateutil import parser, tz

TIMESTAMP_FILE = "timestamp.txt"
YEARS = range(1990, 2200)
# Hours east of UTC. CST and IST are left out: each is the usual name of more than one zone.
ZONES = {
    **dict.fromkeys(["Z", "UT", "UTC", "GMT", "WET"], 0),
    **{"BST": 1, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "KST": 9},
    **{"AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "HST": -10, "AKST": -9, "AKDT": -8},
    **{"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CDT": -5, "EST": -5, "EDT": -4},
}
TIME_THEN_ZONE = re.compile(
    r"(?i)(?P<clock>.*?\d(?::\d\d){1,2}(?:[.,]\d+)?(?: ?[ap]\.?m\b\.?)?|.*?\d ?[ap]m\b)"
    r" ?(?P<zone>.*)"
)
OFFSET = re.compile(r"(?:UTC|GMT)? ?([+-])(\d\d?):?(\d\d)?")


def parse_time(text: str) -> datetime:
    """A date and a time, with a zone if the text names one. Raises ValueError sooner than guess."""
    text = " ".join(unicodedata.normalize("NFKC", text[:200]).split())
    match = TIME_THEN_ZONE.fullmatch(text)
    if not match:
        raise ValueError(f"{text!r} is not a date and a time, such as 2027-02-01 23:59")
    clock = match["clock"]
    year_first = bool(re.match(r"\d{4}", clock))
    try:  # A part that is absent, or may be either day or month, makes the readings differ.
        first, second = (
            parser.parse(clock, default=datetime(year, n, n), dayfirst=n == 3 and not year_first)
            for year, n in [(2000, 1), (2004, 3)]
        )
    except (ValueError, OverflowError):
        raise ValueError(f"{text!r} is not a date in English, or like 2027-02-01 23:59") from None
    if first != second or first.year not in YEARS:
        raise ValueError(f"{text!r} leaves the day unclear. Write it like 2027-02-01 23:59")
    name = match["zone"]
    if not name:
        return first
    if name.upper() in ZONES:
        return first.replace(tzinfo=timezone(timedelta(hours=ZONES[name.upper()])))
    if offset := OFFSET.fullmatch(name):
        shift = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return first.replace(tzinfo=timezone(shift if offset[1] == "+" else -shift))
    if re.fullmatch(r"\w+(/[\w+-]+)+", name) and (zone := tz.gettz(name)):
        return first.replace(tzinfo=zone)
    raise ValueError(f"{text!r} has the unknown time zone {name!r}. Write an offset, such as -0600")


def parse_timestamp(content: bytes) -> datetime:
    """The time in a `timestamp.txt`, as naive UTC. As in nbgrader, no zone means UTC."""
    text = content.decode("utf-8-sig", "replace").strip()
    when = parse_time(f"{text} 00:00" if re.fullmatch(r"\d{4}-\d\d-\d\d", text) else text)
    return when.astimezone(UTC).replace(tzinfo=None) if when.tzinfo else when


def read_timestamp(folder: Path) -> datetime | None:
    """When the work in `folder` was handed in, if that is known."""
    path = folder / TIMESTAMP_FILE
    try:
        content = path.read_bytes() if path.is_file() else b""
        return parse_timestamp(content) if content.strip() else None
    except (ValueError, OSError) as error:
        raise ValueError(f"Lateness is unknown, since in {TIMESTAMP_FILE} {error}.") from error
