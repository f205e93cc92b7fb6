"""What a user may change in either paper's method."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from facepad.methods.settings import Backbone, Checkpoints, MethodSettings, Option, Size

Epochs = Annotated[int, Option("Passes over the data.", 1)]
LayerDecay = Annotated[float, Option("Each block's learning rate over the next one's.", 0, 1)]
MOST_FRAMES = "The most frames to take from one video."


@dataclass(frozen=True, kw_only=True)
class PaperSettings(MethodSettings):
    """None stands for the method's own value."""

    landmarks: Annotated[
        Path | None,
        Option("dlib's shape_predictor_68_face_landmarks.dat. [default: Debian's]", metavar="FILE"),
    ] = None
    backbone: Backbone = None
    size: Size = None
    context: Annotated[
        float | None,
        Option("Widen the network's crop this many times. [default: hybrid 2, vote 1]", 0.5, 8),
    ] = None
    epochs: Epochs
    augment: Annotated[
        int | None, Option("Training pictures a frame. [default: the paper's]", 1)
    ] = None
    layer_decay: LayerDecay
    quick: Annotated[bool, Option("Train the last two blocks, about 20 minutes on two cores.")] = (
        False
    )
    quick_steps: Annotated[
        int | None, Option("A quick run of this many batches for each network.", 0)
    ] = None
    faithful: Annotated[
        bool, Option("Keep to the paper where facepad's own choice measures better.")
    ] = False
    checkpoints: Checkpoints = None
    threads: Annotated[int | None, Option("[default: all cores]", 1, only="reproduce")] = None
    scheduler: Annotated[
        str | None,
        Option("Run on this dask scheduler's workers.", metavar="ADDRESS", only="reproduce"),
    ] = None
