"""What a model says about itself."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Strictness = Literal["low", "normal", "high"]


class Threshold(Struct, frozen=True):
    """A score at or above `value` is accepted. `data` and `target` say how it was fixed."""

    value: Annotated[float, Meta(ge=0, le=2)]
    data: str
    target: str


class Measurement(Struct, frozen=True):
    """Error rates, as fractions by name, and the data and method that gave them."""

    data: str
    rates: dict[str, float]

    def __str__(self) -> str:
        return f"{self.data}: " + ", ".join(f"{k} {rate:.2%}" for k, rate in self.rates.items())


class Card(Struct, frozen=True):
    """A model built on another starts its `training_data` and `terms` with that one's."""

    name: str
    method: str
    training_data: tuple[str, ...] = ()
    terms: tuple[str, ...] = ()
    measured: tuple[Measurement, ...] = ()
    notes: tuple[str, ...] = ()
    trained_on: bytes = b""
    calibrated_on: bytes = b""
    """Marks of files, as `datasets/marks.py` makes them."""
