"""Plans: AND/OR graphs of small tasks (atoms), in one file that people and agents share. Start from `PlanFile`."""

from thoughtdag.plans.atoms import Part
from thoughtdag.plans.plan import Plan
from thoughtdag.plans.plan_file import PlanFile
from thoughtdag.plans.results import Change, Checked, Claim, Outcome

__all__ = ["Change", "Checked", "Claim", "Outcome", "Part", "Plan", "PlanFile"]
