"""What a new model takes from others, and the card that says so."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from msgspec import structs

from facepad.datasets import Dataset, Sample
from facepad.datasets.marks import marks_of
from facepad.faces.finding import Locate
from facepad.faces.yunet import YuNet, load_yunet
from facepad.methods.settings import MethodSettings
from facepad.metrics import ErrorRates
from facepad.model.card import Card, Measurement
from facepad.model.loading import load
from facepad.model.pipeline import Model
from facepad.runtime.errors import InputError

_YUNET_TERMS = "It holds the YuNet face detector, under that one's terms."


@dataclass(frozen=True)
class Lineage:
    """A new model's locator, and the model whose weights it holds: all of them if `is_whole`."""

    locator: Locate | None
    base: Model | None = None
    is_whole: bool = False

    @classmethod
    def of_locator(cls, settings: MethodSettings) -> Self:
        """For a model with weights of its own. With `locator` set, no other model is opened."""
        if settings.locator is None:
            base = load(settings.model or "default")
            return cls(base.locator, base if base.locator else None)
        if settings.model is not None:
            raise InputError("--model and --locator both name the face locator; pass one")
        return cls(None if settings.locator == "none" else load_yunet(settings.locator))

    def card(
        self,
        name: str,
        method: str,
        data: str,
        live: Sequence[bool],
        *,
        terms: Iterable[str] = (),
        measured: Iterable[Measurement] = (),
        notes: Iterable[str] = (),
        files: Iterable[Sample] = (),
    ) -> Card:
        """The card of a model fitted to the data set named `data`, one face for each of `live`.

        Of `files`, all but a test split are taken to have trained or tuned it.
        """
        old = self._inherited()
        of_locator = [_YUNET_TERMS] if isinstance(self.locator, YuNet) else []
        return Card(
            name,
            method,
            (*old.training_data, f"{data}: {count_faces(sum(live), len(live) - sum(live))}"),
            tuple(dict.fromkeys((*old.terms, *of_locator, f"The terms of {data}.", *terms))),
            (*old.measured, *measured),
            (*old.notes, *notes),
            marks_of((one for one in files if one.split != "test"), old.trained_on),
            old.calibrated_on,
        )

    def card_of_foreign(self, name: str, method: str, terms: Iterable[str]) -> Card:
        """The card of a model that somebody else trained."""
        old = self._inherited()
        of_locator = [_YUNET_TERMS] if isinstance(self.locator, YuNet) else []
        return Card(name, method, old.training_data, (*terms, *old.terms, *of_locator))

    def _inherited(self) -> Card:
        if self.base is None:
            return Card("", "")
        old = self.base.card
        if self.is_whole:
            measured = (
                Measurement(f"{m.data} (the base, {old.name})", m.rates) for m in old.measured
            )
            return structs.replace(old, measured=tuple(measured))
        sources = tuple(f"through the locator of {old.name}, {line}" for line in old.training_data)
        why = f"It holds the face locator of {old.name}, and so has that model's terms."
        return Card("", "", sources, (*old.terms, why))


def count_faces(live: int, attacks: int) -> str:
    return f"{live:,} bona fide and {attacks:,} attack faces"


def measurement(data: str, rates: ErrorRates) -> Measurement:
    return Measurement(data, {"APCER": rates.apcer_max, "BPCER": rates.bpcer, "ACER": rates.acer})


def without_notes(dataset: Dataset) -> Dataset:
    """The notes from reading a data set may name people and files, so no card repeats them."""
    return replace(dataset, notes=())


def tell_card(card: Card, settings: MethodSettings) -> None:
    for line in (*map(str, card.measured), *(f"Note: {note}" for note in card.notes)):
        settings.tell(line)
