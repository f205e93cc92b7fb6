"""Figures and notes as the report and the terminal show them."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from facepad.evaluation.summary import Summary

if TYPE_CHECKING:
    from facepad.evaluation.comparison import Difference


def percent(rate: float | None) -> str:
    """Two decimals, but only none reads as 0% and only all as 100%."""
    if rate is None:
        return "\N{EN DASH}"
    if 0 < rate < 0.00005:
        return f"{rate:.{1 + int(-math.log10(rate * 100))}%}"
    return f"{rate if rate == 1 else min(rate, 0.9999):.2%}"


def percent_range(interval: tuple[float, float] | None) -> str:
    """A confidence interval, to be shown beside its rate."""
    if interval is None:
        return "no interval"
    return "\N{EN DASH}".join(percent(end).removesuffix("%") for end in interval)


def points(difference: float) -> str:
    """A difference of two rates, in percentage points with its sign."""
    sign = "+" if difference > 0 else "\N{MINUS SIGN}" if difference < 0 else ""
    return sign + percent(round(abs(difference), 12)).removesuffix("%")


def points_range(interval: tuple[float, float] | None) -> str:
    """The confidence interval of a difference."""
    return "no interval" if interval is None else " to ".join(map(points, interval))


def tally(difference: "Difference") -> str:
    """For how many subjects, or other groups, a system is the better of two."""
    chance = "< 0.001" if difference.p_value < 0.001 else f"= {difference.p_value:.2g}"
    return (
        f"{difference.system} does better than {difference.baseline} on {difference.better:,} "
        f"{difference.resampled} and worse on {difference.worse:,} (sign test, p {chance})."
    )


def merged_notes(summaries: Sequence[Summary]) -> list[str]:
    """Each note once, under its system's name unless it holds for all of them."""
    return list(
        dict.fromkeys(
            note if all(note in other.notes for other in summaries) else f"{one.system}: {note}"
            for one in summaries
            for note in one.notes
        )
    )
