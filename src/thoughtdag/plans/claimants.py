"""Who may end a claim."""

import os
from collections.abc import Callable

from thoughtdag.errors import Refused
from thoughtdag.plans.atoms import Atom
from thoughtdag.plans.plan import Plan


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


def holder_of(atom: Atom) -> str:
    return (atom.claimed_by or "someone") + (f" at {atom.claimed_at}" if atom.claimed_at else "")


def is_anothers(atom: Atom, by: str | None) -> bool:
    """Whether someone other than the caller holds the atom. A caller who gives no name is the login user."""
    if by:
        return atom.status != "pending" and atom.claimed_by not in ("", by)
    return atom.status == "in_progress" and bool(atom.claimed_by) and not own_name(atom)


def require_holder(atom: Atom, by: str | None) -> None:
    if is_anothers(atom, by):
        who = f", not by {by}." if by else '. If that is you, give that name as "by".'
        raise Refused(f'{atom.id!r} was claimed by {holder_of(atom)}{who} To end that claim anyway, use "force".')


def as_holder(plan: Plan, id: str, by: str | None, force: bool, rule: Callable[[Plan, str], Plan]) -> Plan:
    """Apply a rule that ends a claim. The rule also gets the caller's name, where that is known."""
    atom = plan.atom(id)
    if not force:
        require_holder(atom, by)
    return rule(plan, by or own_name(atom))
