"""The record of all that has been public, and whether a signature still takes the calls that it once did."""

from support.places import ROOT
from support.surface import line, surface

RELEASED = ROOT / "tests" / "released" / "surface.txt"


def record():
    """Add what is new. No line is ever taken away."""
    lines = {*RELEASED.read_text(encoding="utf-8").splitlines(), *(line(*each) for each in surface().items())}
    RELEASED.write_text("".join(f"{each}\n" for each in sorted(lines)), encoding="utf-8")


def released():
    for text in RELEASED.read_text(encoding="utf-8").splitlines():
        name, called, taken = text.removesuffix(")").partition("(")
        yield name, [word for word in taken.split(", ") if word] if called else None


def broken(old, new):
    """Why a call that fitted the old parameters might not fit the new ones, or nothing."""
    (old_places, old_names, old_rest), (new_places, new_names, new_rest) = _calls(old), _calls(new)
    if lost := [*(old_names.keys() - new_names.keys()), *(old_rest - new_rest)]:
        return f"{lost[0]} is gone"
    for place, word in enumerate(old_places):
        name = word.rstrip("=")
        if place >= len(new_places) or (name in old_names and new_places[place].rstrip("=") != name):
            return f"{name} has moved"
    required = [sum(not word.endswith("=") for word in places) for places in (old_places, new_places)]
    demanded = [name for name, optional in new_names.items() if not optional and old_names.get(name, True)]
    demanded = [name for name in demanded if name not in new_places[: required[0]]]
    return "more is required" if required[1] > required[0] or demanded else ""


def _calls(words):
    """The parameters that go by place; whether each that goes by name is optional; and the stars that take more."""
    starred = next((at for at, word in enumerate(words) if word.startswith("*")), len(words))
    named = words[words.index("/") + 1 :] if "/" in words else words
    names = {word.rstrip("="): word.endswith("=") for word in named if not word.startswith("*")}
    rest = {word[: word.count("*")] for word in words if word.startswith("*") and word != "*"}
    return [word for word in words[:starred] if word != "/"], names, rest
