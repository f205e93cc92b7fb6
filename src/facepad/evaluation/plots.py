"""DET curves and score histograms."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import NullLocator
from numpy.typing import ArrayLike
from scipy.special import ndtri

from facepad.evaluation.canvas import Name, Plot, drawing
from facepad.evaluation.scores import Run
from facepad.metrics import det_curve, error_rates
from facepad.runtime.arrays import Floats

# Okabe and Ito's colours, which stay apart under colour blindness.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_DASHES = ("-", "--", ":", "-.", (0, (6, 1, 1, 1, 1, 1)), (0, (8, 3)))
_GREY = "#555555"
_MAX_SPECIES_DRAWN = len(_COLOURS) - 1
_TICKS = (0.0001, 0.001, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95)

_Pen = dict[str, Any]


class Palette:
    """Colours that mean one thing in all plots of a report.

    With several systems they name the systems, and species are grey. With one, they name species.
    """

    def __init__(self, runs: Sequence[Run]) -> None:
        self.systems = list(dict.fromkeys(run.system for run in runs))
        self._species = list(dict.fromkeys(name for run in runs for name in _drawn_species(run)))

    def system(self, name: str) -> tuple[_Pen, Name]:
        at = self.systems.index(name)
        return _pen(_COLOURS, at), Name(name, f"system {at + 1}")

    def species(self, name: str) -> tuple[_Pen, Name]:
        at = self._species.index(name)
        colours = _COLOURS[1:] if len(self.systems) == 1 else [_GREY]
        return _pen(colours, at), Name(name, f"species {at + 1}")


def _pen(colours: Sequence[str], at: int) -> _Pen:
    turn, place = divmod(at, len(colours))
    return {"color": colours[place], "linestyle": _DASHES[turn % len(_DASHES)]}


def _drawn_species(run: Run) -> dict[str, Floats]:
    attacks = run.scores.attacks
    if len(attacks) <= _MAX_SPECIES_DRAWN:
        return attacks
    return {"all attacks": np.concatenate(list(attacks.values()))}


def det_png(runs: Sequence[Run]) -> bytes:
    """`det_plot` for runs that are in no other plot."""
    return det_plot(runs, Palette(runs)).png


def det_plot(runs: Sequence[Run], palette: Palette) -> Plot:
    """The DET curves of one data set: each species for one system, the worst for several."""
    first = runs[0]
    lines = [(*palette.system(run.system), run, run.scores.attacks) for run in runs]
    by_species = len(palette.systems) == 1 and len(first.scores.attacks) <= _MAX_SPECIES_DRAWN
    if by_species:
        lines = [(*palette.species(n), first, {n: s}) for n, s in first.scores.attacks.items()]
    floor = _TICKS[0] if max(run.scores.score.size for run in runs) > 10_000 else _TICKS[1]
    ticks = [tick for tick in _TICKS if tick >= floor]

    def placed(rates: ArrayLike) -> Floats:
        return np.asarray(ndtri(np.clip(rates, floor / 2, 0.98)))

    with drawing(Name(f"DET: {first.dataset}", "DET")) as plot:
        axes = plot.axes
        for pen, name, run, attacks in lines:
            curve = det_curve(run.scores.live, attacks)
            x, y = placed(curve.apcer_max), placed(curve.bpcer)
            moved = np.flatnonzero(np.diff((y - x).round(2), prepend=np.inf))
            plot.legend.append((axes.plot(x[moved], y[moved], clip_on=False, **pen)[0], name))
            at = error_rates(run.scores.live, attacks, run.threshold)
            point = placed(at.apcer_max), placed(at.bpcer)
            axes.plot(*point, "o", color=pen["color"], mec="white", ms=8, clip_on=False, zorder=3)
        plot.legend.append((axes.plot([], [], "o", color=_GREY)[0], Name("threshold")))
        ends = placed([0, 1])
        axes.plot(ends, ends, ":", color="#999", linewidth=1)
        axes.set(xlim=ends, ylim=ends, ylabel="BPCER: bona fide rejected (%)")
        axes.set_xlabel(f"APCER{'' if by_species else ', worst species'}: attacks accepted (%)")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_ticks(placed(ticks), [f"{tick * 100:g}" for tick in ticks])
    return plot


def histogram_plot(run: Run, palette: Palette) -> Plot:
    """Counts of scores on a log scale, which keeps the few errors visible."""
    scores, sign = run.scores, -1 if run.scores.negated else 1
    span = np.append(scores.own_score, scores.own_threshold(run.threshold)).clip(-1e300, 1e300)
    low, high = np.nanmin(span), np.nanmax(span)
    if low >= 0 and high <= 1:
        low, high = 0, 1
    edges = np.linspace(low, max(high, low + 1e-6 * max(abs(low), 1)), 41)
    pen, system = palette.system(run.system)
    classes = [(pen | {"linestyle": "-"}, Name("bona fide"), scores.live)]
    classes += [(*palette.species(name), values) for name, values in _drawn_species(run).items()]
    title = f"Scores: {run.system} on {run.dataset}".removesuffix(" on ")
    with drawing(Name(title, f"Scores: {system.stand_in}")) as plot:
        axes, top = plot.axes, 5
        for pen, name, values in classes:
            counts = np.histogram((sign * values[~np.isnan(values)]).clip(low, high), edges)[0]
            shade = 0.06 if pen["color"] == _GREY else 0.15
            axes.stairs(counts, edges, fill=True, color=pen["color"], alpha=shade)
            plot.legend.append((axes.stairs(counts, edges, linewidth=1.5, **pen), name))
            top = max(top, counts.max())
        mark = axes.axvline(span[-1], color="black", linewidth=1, marker="v", markevery=[1])
        mark.set_clip_on(False)
        plot.legend.append((mark, Name("threshold")))
        higher = "attack" if scores.negated else "bona fide"
        axes.set(ylim=(0.7, 2 * top), xlabel=f"Score: higher is {higher}", ylabel="Presentations")
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:,.0f}")
        axes.yaxis.set_minor_locator(NullLocator())
    return plot
