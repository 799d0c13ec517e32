"""Parse durations such as 500ms, 30s, 5m, 48h, 7d and 1h30m."""

import re

LONGEST = 100 * 365 * 86400.0

_UNITS = {"ms": 0.001, "s": 1.0, "m": 60.0, "h": 3600.0, "d": 86400.0}
_PART = re.compile(r"(\d{1,12}(?:\.\d{1,12})?) ?(ms|s|m|h|d) ?")


def seconds(duration: str) -> float:
    text = duration.strip().lower()
    if not re.fullmatch(f"(?:{_PART.pattern})+", text):
        raise ValueError(f"{duration!r} is not a duration. Write it like 500ms, 30s, 5m, 48h, 7d or 1h30m")
    total = sum(float(number) * _UNITS[unit] for number, unit in _PART.findall(text))
    if total > LONGEST:
        raise ValueError(f"{duration} is longer than 100 years")
    return total
