"""What every method's settings share, and how a field becomes a command-line option."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

from facepad.runtime.errors import InputError
from facepad.runtime.progress import Track, untracked


@dataclass(frozen=True)
class Option:
    """In a field's `Annotated`, this makes it an option of `train` and of `reproduce`."""

    help: str
    least: float | None = None
    most: float | None = None
    metavar: str | None = None
    only: Literal["train", "reproduce"] | None = None


Backbone = Annotated[str | None, Option("A timm model's name, or a folder that holds one.")]
Size = Annotated[int | None, Option("The network's input, in pixels a side.", 28, 1024)]
Checkpoints = Annotated[
    Path | None, Option("Save progress here, and resume from it.", metavar="DIR", only="train")
]


@dataclass(frozen=True, kw_only=True)
class MethodSettings:
    model: Annotated[
        str | None,
        Option(
            "The base, a shipped model's name or a file: the one to adapt, or whose face "
            "locator a new model takes. [default: default]"
        ),
    ] = None
    locator: Annotated[
        str | None, Option("YuNet's ONNX file, yunet to download it, or none to use only boxes.")
    ] = None
    seed: Annotated[int, Option("Fixes every random choice.", 0, 2**31)] = 0
    device: Annotated[Literal["auto", "cpu", "cuda"], Option("Where the networks run.")] = "auto"
    name: str = "own"
    """The new model's name, on its card."""
    scratch: Path | None = None
    """The folder for temporary files, which may be large; None for the system's."""
    track: Track = untracked
    tell: Callable[[str], None] = lambda line: None
    """Takes each line of the method's account of how training went."""

    def __post_init__(self) -> None:
        for name, (kind, option) in options_of(type(self)).items():
            if (value := getattr(self, name)) is None:
                continue
            if (choices := _choices(kind)) and value not in choices:
                raise InputError(f"{flag(name)} is one of {', '.join(choices)}, not {value!r}")
            if option.least is not None and not value >= option.least:
                raise InputError(f"{flag(name)} is at least {option.least}")
            if option.most is not None and not value <= option.most:
                raise InputError(f"{flag(name)} is at most {option.most}")


def options_of(settings: type) -> dict[str, tuple[Any, Option]]:
    """The type and `Option` of each field that has one."""
    hints = get_type_hints(settings, include_extras=True)
    return {name: get_args(hint) for name, hint in hints.items() if get_origin(hint) is Annotated}


def flag(field: str) -> str:
    return f"--{field.replace('_', '-')}"


def _choices(kind: Any) -> list[str]:
    literals = (one for one in (kind, *get_args(kind)) if get_origin(one) is Literal)
    return [choice for literal in literals for choice in get_args(literal)]
