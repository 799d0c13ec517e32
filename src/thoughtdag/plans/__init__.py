"""An AND/OR graph of small tasks, in one file that people and agents share. Start from `PlanFile`."""

from thoughtdag.plans.answers import Change, Checked, Claim, Outcome
from thoughtdag.plans.model import Part
from thoughtdag.plans.plan import Plan
from thoughtdag.plans.plan_file import PlanFile

__all__ = ["Change", "Checked", "Claim", "Outcome", "Part", "Plan", "PlanFile"]
