"""What a user may change in `vote`."""

from dataclasses import dataclass
from typing import Annotated

from facepad.methods.papers.settings import MOST_FRAMES, Epochs, LayerDecay, PaperSettings
from facepad.methods.settings import Option


@dataclass(frozen=True, kw_only=True)
class Settings(PaperSettings):
    epochs: Epochs = 50
    layer_decay: LayerDecay = 0.5
    frames: Annotated[int | None, Option(MOST_FRAMES, 1, only="train")] = 4
    """About the paper's 15 live frames a person, of whom Replay-Attack has four videos."""
    repeats: Annotated[int, Option("Random splits.", 1, 100, only="reproduce")] = 3
