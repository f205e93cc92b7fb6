"""The ways of training a model. Each is one package, with its `Settings` and one `fit`.

A method's package must be quick to import, since the command line reads its settings.
"""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol, cast

from facepad.methods.settings import MethodSettings

if TYPE_CHECKING:
    from facepad.datasets import Dataset
    from facepad.methods.papers.report import Report
    from facepad.model.pipeline import Model

NAMES = ("adapt", "finetune", "hybrid", "vote")


class Method(Protocol):
    """What a method's package holds."""

    Settings: type[MethodSettings]
    fit: "Callable[[Dataset, Any], Model]"


class Paper(Method, Protocol):
    """A method that can also measure its paper's tables. Its settings have `checkpoints`."""

    reproduce: "Callable[[Dataset, Any], Report]"


def all_methods() -> dict[str, Method]:
    return {name: cast(Method, import_module(f"{__name__}.{name}")) for name in NAMES}


def all_papers() -> dict[str, Paper]:
    methods = all_methods().items()
    return {name: cast(Paper, one) for name, one in methods if hasattr(one, "reproduce")}
