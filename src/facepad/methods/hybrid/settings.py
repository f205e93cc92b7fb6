"""What a user may change in `hybrid`."""

from dataclasses import dataclass
from typing import Annotated, Literal

from facepad.methods.papers.settings import MOST_FRAMES, Epochs, LayerDecay, PaperSettings
from facepad.methods.settings import Option

Fusion = Literal["feature", "score", "mlbp", "cnn"]
COMPONENTS = (20, 40, 90, 150, 310, 460, 700)


@dataclass(frozen=True, kw_only=True)
class Settings(PaperSettings):
    epochs: Epochs = 6
    layer_decay: LayerDecay = 1.0
    frames: Annotated[int | None, Option(MOST_FRAMES, 1)] = None
    fusion: Annotated[
        Fusion | None,
        Option("How to fuse, or one feature alone. [default: train feature, and reproduce all]"),
    ] = None
    kernel: Annotated[
        Literal["linear", "rbf", "polynomial"] | None,
        Option("The SVM's kernel. [default: the best on dev]", only="train"),
    ] = None
    components: Annotated[
        int | None,
        Option(
            "Principal components; 0 for no PCA. [default: the best on dev]",
            0,
            COMPONENTS[-1],
            only="train",
        ),
    ] = None
