"""What a user may change in `finetune`. None stands for the value in `encoder.py`."""

from dataclasses import dataclass
from typing import Annotated

from facepad.methods.settings import Backbone, Checkpoints, MethodSettings, Option, Size


@dataclass(frozen=True, kw_only=True)
class Settings(MethodSettings):
    backbone: Backbone = None
    size: Size = None
    steps: Annotated[int | None, Option("Batches of 32.", 1)] = None
    checkpoints: Checkpoints = None
