"""The matplotlib settings that all pictures share: colours, fonts and saving."""

import contextlib
import io
import logging
import threading
import warnings
from collections.abc import Iterator

from matplotlib import font_manager, style
from matplotlib.figure import Figure

from thoughtdag.common.events import Listener
from thoughtdag.common.strings import shorten

INK, STRONG, SOFT, LINE, RULE, CANVAS = "#1c2330", "#364152", "#5b6575", "#98a1b0", "#dde1e7", "#f6f7f9"
TONES = {"plain": SOFT, "muted": SOFT, "accent": "#1d5fd1", "good": "#17753f", "warn": "#945800", "bad": "#c0252b"}

_FONT = "DejaVu Sans"
_DPI, _MOST_PIXELS, _LONGEST_SIDE = 144, 40e6, 30_000
_settings = threading.RLock()  # matplotlib's are global


@contextlib.contextmanager
def paper(text: str, listener: Listener) -> Iterator[None]:
    """Settings for a picture that holds this text. None of the user's apply: `text.usetex` would run it in TeX."""
    families, missing = _families(text)
    if missing:
        listener.notice(f"No installed font has the characters {shorten(missing, 20)}. Install one, such as Noto Sans.")
    ours = {
        "font.family": families,
        "text.parse_math": False,
        "text.hinting": "no_hinting",
        "text.color": INK,
        "svg.hashsalt": "thoughtdag",
        "pdf.fonttype": 42,
    }
    log = logging.getLogger("matplotlib")
    with _settings, style.context(["default", ours]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        level = log.level
        log.setLevel(logging.ERROR)  # it reports each font that has no bold
        try:
            yield
        finally:
            log.setLevel(level)


def saved(figure: Figure, kind: str) -> bytes:
    """The figure as the bytes of a file. Dates are left out, so the same picture gives the same bytes."""
    width, height = figure.get_size_inches()
    dpi = min(_DPI, (_MOST_PIXELS / (width * height)) ** 0.5, _LONGEST_SIDE / max(width, height))
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
    figure.savefig(file := io.BytesIO(), format=kind, dpi=dpi, metadata=undated)
    return file.getvalue()


def _families(text: str) -> tuple[list[str], str]:
    """matplotlib's own font, then such installed ones as the text needs; and the characters that none has."""
    families, missing = [], {ord(letter) for letter in text if not letter.isspace()} | {ord("a")}
    fonts = [font for font in font_manager.fontManager.ttflist if font.style == "normal" and font.weight == 400]
    for font in sorted(
        fonts, key=lambda font: (font.name != _FONT, "Sans" not in font.name, " SC" not in font.name, font.name)
    ):
        if not missing:
            break
        with contextlib.suppress(OSError, RuntimeError):  # it was removed, or cannot be read
            is_usable = "Last Resort" not in font.name and "Emoji" not in font.name
            if is_usable and (found := missing & font_manager.get_font(font.fname).get_charmap().keys()):
                families.append(font.name)
                missing -= found
    return families, "".join(map(chr, sorted(missing)))
