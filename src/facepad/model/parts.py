"""Which class a tag in a model file stands for. A file never names a module."""

import inspect
from collections.abc import Iterator, Mapping
from functools import cache

from msgspec.structs import astuple

from facepad.classifiers import fusion, linear, neighbours, outputs, svm
from facepad.faces import aligned, box_crop, crops, locator, patches, surroundings, yunet
from facepad.faces.finding import Locate
from facepad.features import baselines, foreign, lbp
from facepad.features.feature import Crop, Extractor
from facepad.runtime.errors import ModelFileError
from facepad.runtime.network import Network
from facepad.runtime.part import Part

# Importing these makes facepad's own parts known.
_LOCATORS_AND_CROPS = locator, yunet, crops, surroundings, patches, aligned
_EXTRACTORS_AND_CLASSIFIERS = lbp, baselines, linear, svm, neighbours
_OTHER_PEOPLES = box_crop, foreign, outputs

STAGES: dict[type, str] = {
    Locate: "__call__",
    Crop: "__call__",
    Extractor: "__call__",
    fusion.Classifier: "margin",
}
"""The fields that take any part, and the method that such a part must have."""


def part_for(stage: type, tag: object) -> type[Part]:
    """The imported part with this tag. Another package cannot take over one of facepad's tags."""
    tagged = {name_of(one): one for one in _subclasses(Part) if one.__struct_config__.tag == tag}
    own = {name: one for name, one in tagged.items() if name.startswith("facepad.")}
    if not (found := own or tagged):
        raise ModelFileError(
            f"no part has the kind {tag!r}; import the package that defines it "
            "(facepad --import MODULE), or upgrade facepad"
        )
    if len(found) > 1:
        raise ModelFileError(f"{' and '.join(found)} have the same kind, {tag!r}")
    (part,) = found.values()
    if not _fits(part, stage):
        raise ModelFileError(f"a part of the kind {tag!r} cannot serve as {stage.__name__}")
    return part


def parts_in(value: object) -> Iterator[Part]:
    """Every part in a tree of them, from the root."""
    if isinstance(value, Part):
        yield value
        value = astuple(value)
    elif isinstance(value, Mapping):
        value = tuple(value.values())
    for item in value if isinstance(value, tuple | list) else ():
        yield from parts_in(item)


def networks_in(part: Part) -> set[Network]:
    fields = (value for one in parts_in(part) for value in astuple(one))
    return {value for value in fields if isinstance(value, Network)}


def name_of(part: type) -> str:
    """A class that is defined again, as in a notebook, keeps this name."""
    return f"{part.__module__}.{part.__qualname__}"


def _subclasses(base: type[Part]) -> Iterator[type[Part]]:
    for one in base.__subclasses__():
        yield one
        yield from _subclasses(one)


@cache
def _fits(part: type, stage: type) -> bool:
    """Whether the part has the stage's method, for as many arguments."""
    method = STAGES[stage]
    if not issubclass(part, stage):
        return False
    try:
        wanted = inspect.signature(getattr(stage, method)).parameters
        inspect.signature(getattr(part, method)).bind(*wanted)
    except TypeError:
        return False
    return True
