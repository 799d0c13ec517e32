"""Whose claim a caller ends, when the caller gives no name."""

import os

from thoughtdag.plans.records import Atom


def user_name() -> str:
    import getpass

    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "someone"


def own_name(atom: Atom) -> str:
    """The name on a claim, if it is that of a caller who gave none: the user, or the worker that a run started."""
    is_worker = atom.runner and os.environ.get("THOUGHTDAG_ATOM") == atom.id
    return atom.claimed_by if atom.status == "in_progress" and (is_worker or atom.claimed_by == user_name()) else ""


def overruled(atom: Atom) -> list[str]:
    """The warning, if the claim is another's."""
    if atom.status != "in_progress" or not atom.claimed_by or own_name(atom):
        return []
    return [
        f"This ended the claim of {atom.claimed_by} on {atom.id!r}. If that is you, give your name next time (--by)."
    ]
