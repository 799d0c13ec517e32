"""Write docs/reference.md anew.

uv run tests/renew.py
"""

from support import reference

if __name__ == "__main__":
    reference.PAGE.write_text(reference.page(), encoding="utf-8")
