"""Options of the papers' methods, shared by `train` and `reproduce`."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facepad.cli.common import Device, track
from facepad.runtime.errors import InputError
from facepad.runtime.extras import require
from facepad.runtime.files import make_private_folder

if TYPE_CHECKING:
    from facepad.training.papers.cache import Work
    from facepad.training.papers.frames import Finder
    from facepad.training.papers.settings import Method
    from facepad.workflows.papers import Design

METHODS: "dict[str, Method]" = {"hybrid": "hybrid", "vote": "vote"}


class Fusion(StrEnum):
    feature = "feature"
    score = "score"
    mlbp = "mlbp"
    cnn = "cnn"


class Kernel(StrEnum):
    linear = "linear"
    rbf = "rbf"
    polynomial = "polynomial"


LandmarksOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="hybrid, vote: dlib's shape_predictor_68_face_landmarks.dat. [default: Debian's]",
    ),
]
EpochsOption = Annotated[
    int | None, typer.Option(min=1, help="hybrid, vote: passes over the data. [default: 6, 50]")
]
AugmentOption = Annotated[
    int | None,
    typer.Option(min=1, help="hybrid, vote: training pictures a frame. [default: the paper's]"),
]
ContextOption = Annotated[
    float | None,
    typer.Option(min=0.5, max=8, help="hybrid, vote: widen the network's crop this many times."),
]
LayerDecayOption = Annotated[
    float | None,
    typer.Option(
        min=0,
        max=1,
        help="hybrid, vote: each block's learning rate over the next one's. [default: 1, 0.5]",
    ),
]
FramesOption = Annotated[
    int | None, typer.Option(min=1, help="hybrid, vote: the most frames to take from one video.")
]
QuickOption = Annotated[
    bool,
    typer.Option(
        "--quick", help="hybrid, vote: train the last two blocks, about 20 minutes on two cores."
    ),
]
QuickStepsOption = Annotated[
    int | None,
    typer.Option(min=0, help="hybrid, vote: a quick run of this many batches for each network."),
]
FusionOption = Annotated[
    Fusion | None,
    typer.Option(help="hybrid: how to fuse, or one feature alone. [default: feature]"),
]
KernelOption = Annotated[
    Kernel | None, typer.Option(help="hybrid: the SVM's kernel. [default: the best on dev]")
]
ComponentsOption = Annotated[
    int | None,
    typer.Option(min=0, help="hybrid: principal components; 0 for no PCA. [default: best on dev]"),
]


def refuse_others(
    method: str, of_papers: Sequence[object], of_hybrid: Sequence[object], steps: int | None
) -> None:
    """An option that the method would pass over is a mistake, most often a forgotten --method."""
    if method != "hybrid" and any(value is not None for value in of_hybrid):
        raise InputError("--fusion, --kernel and --components need --method hybrid")
    if method not in METHODS and any(value is not None for value in of_papers):
        raise InputError(
            "--landmarks, --context, --epochs, --augment, --layer-decay, --frames, --quick and "
            "--quick-steps need --method hybrid or --method vote"
        )
    if method in METHODS and steps:
        raise InputError(f"{method} takes --epochs or --quick-steps, not --steps")


def make_design(fusion: Fusion | None, kernel: Kernel | None, components: int | None) -> "Design":
    from facepad.workflows.papers import Design

    return Design((fusion or Fusion.feature).value, kernel.value if kernel else None, components)


@contextmanager
def work_in(cache: Path | None, beside: Path, device: Device) -> Iterator["Work"]:
    """Without a `cache` of the user's, work in a hidden folder that goes when the run ends."""
    from facepad.training.papers.cache import Work

    if cache:
        make_private_folder(cache)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=beside) as folder:
        yield Work(cache or Path(folder), device.value, track=track)


def make_finder(locator: str | None, landmarks: Path | None) -> "Finder":
    require("landmarks")
    from facepad.faces.landmarks import DEBIAN_FILE, read_landmarker
    from facepad.model.loading import choose_locator
    from facepad.training.papers.frames import Finder

    return Finder(choose_locator(locator), read_landmarker(landmarks or DEBIAN_FILE))
