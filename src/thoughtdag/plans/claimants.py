"""Identify a caller who ends a claim without giving a name."""

import os

from thoughtdag.plans.atoms import Atom


def user_name() -> str:
    import getpass

    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "someone"


def own_name(atom: Atom) -> str:
    """The claimant's name if the caller is that claimant (the login user, or a run's worker); otherwise empty."""
    is_worker = atom.runner and os.environ.get("THOUGHTDAG_ATOM") == atom.id
    return atom.claimed_by if atom.status == "in_progress" and (is_worker or atom.claimed_by == user_name()) else ""


def overruled(atom: Atom) -> list[str]:
    """A warning if the caller has ended someone else's claim."""
    if atom.status != "in_progress" or not atom.claimed_by or own_name(atom):
        return []
    return [
        f"This ended the claim of {atom.claimed_by} on {atom.id!r}. If that is you, give your name next time (--by)."
    ]
