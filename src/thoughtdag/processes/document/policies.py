"""Parse retry and approval policies: an element's `retry` and `approval`, and a gate's own fields."""

from dataclasses import replace

from thoughtdag.graph import Json
from thoughtdag.processes.document import fields as read
from thoughtdag.processes.document.blocks import BlockFields
from thoughtdag.processes.document.fields import Form
from thoughtdag.processes.elements import Approval, Retry

APPROVAL_FIELDS = ("approvers", "timeout", "escalateTo", "onReject", "maxRevisions", "sendBackTo")
_RETRY_FIELDS = ("maxAttempts", "firstRetryInterval", "backoffCoefficient", "maxRetryInterval")


def retry_policy(value: Json) -> Retry:
    form = Form(read.mapping(value), "retry", _RETRY_FIELDS, None)
    return Retry(
        form.need("maxAttempts", read.count(1)),
        form.get("firstRetryInterval", read.duration),
        form.get("backoffCoefficient", read.number(1)),
        form.get("maxRetryInterval", read.duration),
    )


def own_approval(form: Form) -> Approval | None:
    def policy(value: Json) -> Approval | None:
        if isinstance(value, BlockFields):
            return _approval(Form(value, "approval", APPROVAL_FIELDS, None))
        return Approval() if read.boolean(value) else None

    return form.get("approval", policy) or form.get("requiresApproval", policy)


def gate_approval(form: Form) -> Approval:
    """A document gives a gate's policy directly, and a ProcessDAG under `approval`."""
    direct = _approval(form)
    given = {name: value for name in direct.__slots__ if (value := getattr(direct, name)) not in (None, ())}
    return replace(own_approval(form) or direct, **given)


def _approval(form: Form) -> Approval:
    return Approval(
        form.get("approvers", read.people) or (),
        form.get("timeout", read.time_limit),
        form.get("escalateTo", lambda value: read.people(value) if isinstance(value, list) else read.people(value)[0]),
        form.get("onReject", read.one_of("abort", "revise", "escalate")),
        form.get("maxRevisions", read.count(0)),
        form.get("sendBackTo", read.texts) or (),
    )
