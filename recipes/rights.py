"""What the model `open` may descend from, and the credit that each of those asks for."""

from collections.abc import Iterable, Mapping

import timm

from facepad.runtime.errors import DataError

_BY = "CC BY 4.0, https://creativecommons.org/licenses/by/4.0/"
CREDITS = {
    "people03": f"FairFace, by Kimmo Karkkainen and Jungseock Joo (2021). {_BY}",
    "studio01": f"Face Research Lab London Set, by Lisa DeBruine and Benedict Jones (2017). {_BY}",
    "portrait01": "The faces of Caltech 101, by Fei-Fei Li, Rob Fergus and Pietro Perona, "
    f"photographed by Markus Weber. {_BY} (a licence known by second-hand report)",
    "door01": f"Sample videos, by Intel Corporation. {_BY}",
    "objects01": "Clothing dataset, by Alexey Grigorev. CC0 1.0",
    "objects02": "Grocery Store Dataset, Copyright (c) 2019 Marcus Klasson. MIT licence",
}


def require_open(used: Iterable[str], sources: Mapping[str, Mapping[str, str]], by: str) -> None:
    """Refuse any source that the corpus's list does not call open, or that has no credit here."""
    allowed = {name for name in CREDITS if sources.get(name, {}).get("rights") == "open"}
    if others := sorted(set(used) - allowed):
        raise DataError(f"{by} uses sources that are not open: {', '.join(others)}")


def require_apache(backbones: Iterable[str]) -> None:
    for name in backbones:
        known = timm.get_pretrained_cfg(name.removeprefix("timm/"))
        if known is None or (known.license or "").lower() != "apache-2.0":
            raise DataError(f"the backbone {name} is not known to be under Apache-2.0")
