"""How long work reports its progress without knowing who is watching."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

T = TypeVar("T")


class Track(Protocol):
    """Pass `items` through, showing how many of `total` are done."""

    def __call__(
        self, items: Iterable[T], description: str, total: int | None = None
    ) -> Iterable[T]: ...


def untracked(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    return items
