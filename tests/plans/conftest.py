from pathlib import Path

import pytest

from thoughtdag.plans import Part, PlanFile


@pytest.fixture
def plan():
    started = PlanFile()
    started.init("Open the shop")
    return started


@pytest.fixture
def nested(plan):
    """Payment by card (keys, and one of two forms) or by invoice, and then the launch."""
    plan.add("card", "Take cards", or_group="payment")
    plan.add("invoice", "Send invoices", or_group="payment")
    plan.decompose(
        "card", [Part(id, f"Do {id}", or_group="form" * (id != "keys")) for id in ("keys", "hosted", "embedded")]
    )
    plan.add("launch", "Launch", ["card"])
    return plan


@pytest.fixture
def written():
    """The default plan, from text or bytes as a person saved them."""

    def write(content):
        Path("aot-state.md").write_bytes(content.encode() if isinstance(content, str) else content)
        return PlanFile()

    return write
