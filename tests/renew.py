"""Write docs/reference.md anew, and add what has become public to tests/released/surface.txt.

uv run tests/renew.py
"""

from support import compatibility, reference

if __name__ == "__main__":
    reference.PAGE.write_text(reference.page(), encoding="utf-8")
    compatibility.record()
