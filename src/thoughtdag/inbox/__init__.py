"""The web inbox, where people answer the approvals and manual steps of processes. See docs/inbox.md."""

from thoughtdag.inbox.server import serve

__all__ = ["serve"]
