"""The frame around every plot, and names in any script."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple
from unicodedata import east_asian_width

import matplotlib
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

_FONT = "DejaVu Sans"
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "text.usetex": False,
    "font.family": [_FONT, "sans-serif"],
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e8eb",
    "svg.fonttype": "none",
    "svg.hashsalt": "facepad",
}


class Name(NamedTuple):
    text: str
    stand_in: str = ""
    """For the PNG, if no installed font can draw `text`."""


@dataclass
class Plot:
    """The SVG keeps text as text, so the reader's own fonts draw it."""

    axes: Axes
    legend: list[tuple[Artist, Name]] = field(default_factory=list)
    png: bytes = b""
    svg: bytes = b""


@contextmanager
def drawing(title: Name) -> Iterator[Plot]:
    """Yield a plot to draw on, and then fill in its files."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=(5.2, 4.6), dpi=160, layout="constrained")
        plot = Plot(figure.subplots())
        heading = plot.axes.set_title(_short(title.text, 48), loc="left", weight="bold", size=11)
        yield plot
        handles, names = zip(*plot.legend, strict=True)
        labels = [_short(name.text, 22) for name in names]
        columns = 2 if max(map(_width, labels)) > 14 else 3
        key = figure.legend(
            handles, labels, loc="outside lower center", ncols=columns, frameon=False
        )
        texts = zip([heading, *key.get_texts()], [title, *names], strict=True)
        undrawable = [(text, name) for text, name in texts if not _give_fonts(text)]
        plot.svg = _saved(figure, "svg", Date=None, Creator=None, Format=None, Type=None)
        figure.set_layout_engine("none")
        for text, name in undrawable:
            text.set_text(name.stand_in)
        plot.png = _saved(figure, "png")
        figure.clear()


def _saved(figure: Figure, kind: str, **metadata: None) -> bytes:
    figure.savefig(file := io.BytesIO(), format=kind, metadata=metadata)
    return file.getvalue()


def _width(text: str) -> int:
    """In Latin letters. Chinese, Japanese and Korean characters are twice as wide."""
    return sum(1 + (east_asian_width(char) in "WF") for char in text)


def _short(text: str, limit: int) -> str:
    text = "".join(char if char.isprintable() else " " for char in text)
    if _width(text) <= limit:
        return text
    half = limit * len(text) // _width(text) // 2
    return f"{text[:half]}…{text[1 - half :]}"


def _give_fonts(text: Text) -> bool:
    """Add installed fonts for the characters that ours lacks. False if some have none."""
    families = dict.fromkeys([_FONT, *map(_family_with, text.get_text())])
    text.set_fontfamily([*filter(None, families), "sans-serif"])
    return None not in families


@cache
def _family_with(char: str) -> str | None:
    fonts = sorted(font_manager.fontManager.ttflist, key=lambda f: (f.name != _FONT, f.name))
    for font in fonts:
        # Last Resort has every character, as a box.
        usable = font.style == "normal" and not font.name.startswith("Last Resort")
        if usable and font_manager.get_font(font.fname).get_char_index(ord(char)):
            return font.name
    return None
