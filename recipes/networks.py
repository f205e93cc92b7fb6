"""Running a model's networks in another way."""

from collections.abc import Callable
from typing import Any, TypeVar

from msgspec.structs import asdict, replace

from facepad.runtime.network import Network
from facepad.runtime.part import Part

P = TypeVar("P", bound=Part)


def with_networks(part: P, swap: Callable[[Network], Network]) -> P:
    """A model, or a part of one, with `swap(network)` in place of each network."""

    def swapped(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: swapped(item) for name, item in value.items()}
        if isinstance(value, Part):
            return with_networks(value, swap)
        return swap(value) if isinstance(value, Network) else value

    return replace(part, **swapped(asdict(part)))
