"""The web inbox, in which people answer what waits for them. See docs/inbox.md."""

from thoughtdag.inbox.server import serve

__all__ = ["serve"]
