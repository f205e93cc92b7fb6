"""How a paper's network is fine-tuned, and how the user's settings change that."""

from dataclasses import dataclass, replace
from typing import Any

from facepad.faces.aligned import View
from facepad.methods.papers.settings import PaperSettings
from facepad.runtime.errors import InputError

QUICK_STEPS = 240
"""Batches of 32 that VGG's last two blocks take about 20 minutes for, on a core with bfloat16."""

_CHANGEABLE = ("backbone", "epochs", "size", "context", "layer_decay", "quick_steps", "seed")


@dataclass(frozen=True)
class Tuning:
    """How a method's network is fine-tuned, with SGD, and what it sees."""

    backbone: str
    size: int
    """The side of the network's input."""
    layers: tuple[str, ...]
    """The layers of a VGG that serve as features. Other backbones give their pooled output."""
    views: tuple[View, ...]
    """The variants that augmentation draws from; the first is the plain crop."""
    copies: int
    """Training pictures per frame for the network, the original among them."""
    weight_decay: float
    relit: bool = False
    """Whether each of those pictures but the original gets a change of exposure and colour."""
    epochs: int = 1
    drop_every: int | None = None
    """The learning rate falls to a tenth after this many epochs, again and again."""
    layer_decay: float = 1.0
    """Each block learns this many times as fast as the one after it."""
    context: float = 1.0
    """How much wider than the paper's crop the network's is."""
    quick_steps: int | None = None
    """If set, only the last two blocks and the dense layers train, for at most this many steps."""
    learning_rate: float = 0.001
    momentum: float = 0.9
    batch: int = 32
    dropout: float = 0.5
    seed: int = 0

    def changed_by(self, settings: PaperSettings, networks: int = 1) -> "Tuning":
        """With what the user chose. A quick run's steps are shared among its `networks`."""
        copies = settings.augment or self.copies
        if copies > len(self.views):
            raise InputError(f"--augment is from 1 to {len(self.views)} for this method")
        quick = settings.quick or settings.quick_steps is not None
        given: dict[str, Any] = {"quick_steps": QUICK_STEPS // networks if quick else None}
        given |= {name: v for name in _CHANGEABLE if (v := getattr(settings, name)) is not None}
        return replace(self, copies=copies, **given)
