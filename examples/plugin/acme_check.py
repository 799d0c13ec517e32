"""A check that each date, as in "Monday 2030-01-07", falls on the weekday that the step names."""

import re
from collections.abc import Mapping
from datetime import date
from typing import Any


def weekdays(step: str, row: Mapping[str, Any]) -> bool | str | None:
    dates = re.findall(r"\b((?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day),? (\d{4}-\d\d-\d\d)\b", step)
    for named, written in dates:
        try:
            actual = date.fromisoformat(written).strftime("%A")
        except ValueError:
            return f"there is no date {written}"
        if actual != named:
            return f"{written} is a {actual}, not a {named}"
    return True if dates else None
