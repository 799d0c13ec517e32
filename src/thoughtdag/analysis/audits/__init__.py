"""The audit of one trace: its outcome, its checked steps, and its measures."""

from thoughtdag.analysis.audits.trace_audit import StepStatus, TraceAudit
from thoughtdag.analysis.audits.trace_auditor import audit_trace

__all__ = ["StepStatus", "TraceAudit", "audit_trace"]
