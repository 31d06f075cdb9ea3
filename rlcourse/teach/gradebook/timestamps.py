"""nbgrader's `timestamp.txt`, which says when work was handed in."""

from datetime import datetime
from pathlib import Path

from nbgrader.utils import parse_utc

TIMESTAMP_FILE = "timestamp.txt"


def read_timestamp(folder: Path) -> datetime | None:
    """When the work in `folder` was handed in, if that is known."""
    path = folder / TIMESTAMP_FILE
    try:
        text = path.read_text(encoding="utf-8-sig").strip() if path.is_file() else ""
        # nbgrader takes an offset that stands apart, such as +0100, for that many seconds.
        return parse_utc(text.replace(" +", "+").replace(" -", "-")) if text else None
    except (ValueError, OverflowError, OSError) as error:
        raise ValueError(f"{TIMESTAMP_FILE} holds no date, so lateness is unknown.") from error
