"""Dates as an LMS writes them."""

import re
from datetime import datetime

from dateutil import parser

YEARS = range(1990, 2200)


def written_date(text: str) -> datetime | None:
    """A date and time that start with the year or name the month in English, else None."""
    month = r"(?i)\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    if not (re.match(r"\s*\d{4}[-/]", text) or re.search(month, text)):
        return None
    try:
        when = parser.parse(text, ignoretz=True)
    except (ValueError, OverflowError):
        return None
    return when if when.year in YEARS else None
