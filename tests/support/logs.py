"""Small logs for tests."""

import json
from pathlib import Path


def write(name, *records):
    """One record as JSON where the name ends so, and else JSON Lines."""
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return name


def graded(name, grades, **columns):
    """A log with a problem for each grade, or for each list of grades."""
    records = [
        {"problem_id": n, "question": f"Q{n}", "gold": n, "response": f"The answer is {n if right else -1}."} | columns
        for n, each in enumerate(grades)
        for right in (each if isinstance(each, list) else [each])
    ]
    return write(name, *records)
