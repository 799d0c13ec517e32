"""Auditing model outputs: grading answers, checking steps, and computing metrics."""

from thoughtdag.auditing.trace_audit import Status, TraceAudit
from thoughtdag.auditing.trace_auditor import audit_trace

__all__ = ["Status", "TraceAudit", "audit_trace"]
