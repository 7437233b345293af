"""Dates and times as people type them."""

import re
from datetime import datetime


def parse_moments(texts: list[str]) -> list[datetime]:
    """Read dates that share one spelling. Raises `ValueError` if day and month cannot be told apart."""
    from dateutil import parser

    def read(text: str, *, day_first: bool) -> datetime | None:
        year_first = bool(re.match(r"\d{4}", text))
        text = re.sub(r"^(\d{4}):(\d\d):", r"\1-\2-", text)
        try:
            one, other = (
                parser.parse(text, default=datetime(year, month, month), dayfirst=day_first and not year_first)
                for year, month in [(2000, 1), (2004, 3)]
            )
        except (ValueError, OverflowError):
            one, other = datetime.min, datetime.max
        if one != other:
            raise ValueError(f"{text!r} is not a whole date")
        leading = re.match(r"(\d\d?)[-./]\d\d?[-./]", text)
        return None if leading and int(leading[1]) != (one.day if day_first else one.month) else one

    readings = [[read(text, day_first=order) for text in texts] for order in (True, False)]
    whole = [[moment for moment in reading if moment] for reading in readings if all(reading)]
    if not whole or whole[0] != whole[-1]:
        unclear = next(text for text, one, other in zip(texts, *readings, strict=True) if one != other or not one)
        raise ValueError(f"{unclear!r} could be day-month or month-day")
    return whole[0]
