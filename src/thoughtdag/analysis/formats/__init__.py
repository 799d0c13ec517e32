"""Readers and writers of trace formats. A reader reports a malformed trace in its findings, and does not raise."""

from thoughtdag.analysis.formats.replies import read_reply

__all__ = ["read_reply"]
