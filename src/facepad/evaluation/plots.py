"""DET curves and score histograms as PNG files."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator
from numpy.typing import ArrayLike
from scipy.special import ndtri

from facepad.evaluation.scores import Run
from facepad.metrics import det_curve, error_rates
from facepad.runtime.arrays import Floats

# Okabe and Ito's colours, which stay apart under colour blindness. The first is for bona fide.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MAX_SPECIES_DRAWN = len(_COLOURS) - 1
_TICKS = (0.0001, 0.001, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95)
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e8eb",
}


@contextmanager
def _plot(title: str, png: io.BytesIO) -> Iterator[tuple[Axes, list[tuple[Artist, str]]]]:
    """Yield axes and a list for the legend's entries, then draw both into `png`."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(5.2, 4.6), dpi=160, layout="constrained")
        axes = figure.subplots()
        axes.set_title(_short(title, 48), loc="left", fontweight="bold", fontsize=11)
        legend: list[tuple[Artist, str]] = []
        yield axes, legend
        handles, labels = [h for h, _ in legend], [_short(label, 22) for _, label in legend]
        columns = 2 if max(map(len, labels)) > 14 else 3
        figure.legend(handles, labels, loc="outside lower center", ncols=columns, frameon=False)
        figure.savefig(png, format="png")


def _short(text: str, limit: int) -> str:
    text = "".join(char if char.isprintable() else " " for char in text)
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[1 - limit // 2 :]}"


def _drawn_species(run: Run) -> dict[str, Floats]:
    attacks = run.scores.attacks
    if len(attacks) <= _MAX_SPECIES_DRAWN:
        return attacks
    return {"all attacks": np.concatenate(list(attacks.values()))}


def det_png(runs: Sequence[Run]) -> bytes:
    """The DET curves of one data set: each species for one system, the worst for several."""
    lines = [(run.system, run, run.scores.attacks) for run in runs]
    by_species = len(runs) == 1 and len(runs[0].scores.species_rows) <= _MAX_SPECIES_DRAWN
    if by_species:
        lines = [(name, runs[0], {name: s}) for name, s in runs[0].scores.attacks.items()]
    floor = _TICKS[0] if max(run.scores.score.size for run in runs) > 10_000 else _TICKS[1]
    ticks = [tick for tick in _TICKS if tick >= floor]

    def placed(rates: ArrayLike) -> Floats:
        return np.asarray(ndtri(np.clip(rates, floor / 2, 0.98)))

    png = io.BytesIO()
    with _plot(f"DET: {runs[0].dataset}", png) as (axes, legend):
        colours = cycle(_COLOURS[1:] if by_species else _COLOURS)
        for (name, run, attacks), colour in zip(lines, colours, strict=False):
            curve = det_curve(run.scores.live, attacks)
            x, y = placed(curve.apcer_max), placed(curve.bpcer)
            moved = np.flatnonzero(np.diff((y - x).round(2), prepend=np.inf))
            legend.append((axes.plot(x[moved], y[moved], color=colour, clip_on=False)[0], name))
            at = error_rates(run.scores.live, attacks, run.threshold)
            point = placed(at.apcer_max), placed(at.bpcer)
            axes.plot(*point, "o", color=colour, mec="white", ms=8, clip_on=False, zorder=3)
        legend.append((axes.plot([], [], "o", color="#555")[0], "threshold"))
        ends = placed([0, 1])
        axes.plot(ends, ends, ":", color="#999", linewidth=1)
        axes.set(xlim=ends, ylim=ends, ylabel="BPCER: bona fide rejected (%)")
        axes.set_xlabel(f"APCER{'' if by_species else ', worst species'}: attacks accepted (%)")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_ticks(placed(ticks), [f"{tick * 100:g}" for tick in ticks])
    return png.getvalue()


def histogram_png(run: Run) -> bytes:
    """Counts of scores on a log scale, which keeps the few errors visible."""
    span = np.append(run.scores.score, run.threshold).clip(-1e300, 1e300)
    low, high = np.nanmin(span), np.nanmax(span)
    if low >= 0 and high <= 1:
        low, high = 0, 1
    edges = np.linspace(low, max(high, low + 1e-6 * max(abs(low), 1)), 41)
    classes = [("bona fide", run.scores.live), *_drawn_species(run).items()]
    png = io.BytesIO()
    with _plot(f"Scores: {run.system} on {run.dataset}".removesuffix(" on "), png) as (
        axes,
        legend,
    ):
        top = 5
        for (name, scores), colour in zip(classes, _COLOURS, strict=False):
            counts = np.histogram(scores[~np.isnan(scores)].clip(low, high), edges)[0]
            axes.stairs(counts, edges, fill=True, color=colour, alpha=0.15)
            legend.append((axes.stairs(counts, edges, color=colour, linewidth=1.5), name))
            top = max(top, counts.max())
        legend.append((axes.axvline(span[-1], color="#555", linestyle="--"), "threshold"))
        axes.set(ylim=(0.7, 2 * top), xlabel="Score: higher is bona fide", ylabel="Presentations")
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:,.0f}")
        axes.yaxis.set_minor_locator(NullLocator())
    return png.getvalue()
