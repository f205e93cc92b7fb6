"""The papers' training settings, and the options that change them."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from facepad.faces.aligned import View
from facepad.runtime.errors import InputError

Method = Literal["hybrid", "vote"]

QUICK_STEPS = 240
"""Batches of 32 that VGG's last two blocks take about 20 minutes for, on a core with bfloat16."""
QUICK_COPIES = 2

_SHIFT = 0.04
# Along one axis: as it is, shifted either way, cropped, and widened (so the face is scaled down).
_MOVES = ((0.0, 0.0), (-_SHIFT, -_SHIFT), (_SHIFT, _SHIFT), (_SHIFT, -_SHIFT), (-_SHIFT, _SHIFT))
_HYBRID_VIEWS = tuple(View((x[0], y[0], x[1], y[1])) for y in _MOVES for x in _MOVES)

VOTE_SCALE = 227 / 256
_PLAY = (1 / VOTE_SCALE - 1) / 2  # How far a crop of 227 pixels can move inside 256.
_PLACES = [(x, y) for y in (0, -1, 1) for x in (0, -1, 1)] + [(0.5, 0.5)]
_VOTE_VIEWS = tuple(
    View((x * _PLAY, y * _PLAY, x * _PLAY, y * _PLAY), flip)
    for flip in (False, True)
    for x, y in _PLACES
)


@dataclass(frozen=True)
class Settings:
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
    classifier_copies: int
    epochs: int
    weight_decay: float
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


HYBRID = Settings(
    backbone="timm/vgg19.tv_in1k",
    size=224,
    layers=("fc7",),
    views=_HYBRID_VIEWS,
    copies=25,
    classifier_copies=25,
    epochs=6,
    weight_decay=1e-4,
    drop_every=2,
)
VOTE = Settings(
    backbone="timm/vgg16.tv_in1k",
    size=227,
    layers=("relu6", "relu7"),
    views=_VOTE_VIEWS,
    copies=20,
    classifier_copies=1,
    epochs=50,
    weight_decay=0.1,
    layer_decay=0.5,
)


@dataclass(frozen=True)
class Options:
    """What a user may change. None stands for the paper's value."""

    backbone: str | None = None
    epochs: int | None = None
    augment: int | None = None
    size: int | None = None
    context: float | None = None
    layer_decay: float | None = None
    frames: int | None = None
    """The most frames to take from one video."""
    quick: bool = False
    quick_steps: int | None = None
    seed: int = 0

    def settings(self, method: Method, dataset: str, networks: int = 1) -> Settings:
        """The settings for the data set so named. A quick run is shared among its `networks`."""
        paper = HYBRID if method == "hybrid" else VOTE
        copies = self.augment or (_hybrid_copies(dataset) if paper is HYBRID else paper.copies)
        if not 1 <= copies <= len(paper.views):
            raise InputError(f"--augment is from 1 to {len(paper.views)} for {method}")
        quick = self.quick or self.quick_steps is not None
        classifier_copies = min(copies, paper.classifier_copies)
        if quick and not self.augment:
            classifier_copies = min(classifier_copies, QUICK_COPIES)
        given: dict[str, Any] = {"quick_steps": QUICK_STEPS // networks if quick else None}
        given |= {
            name: getattr(self, name)
            for name in ("backbone", "epochs", "size", "context", "layer_decay", "quick_steps")
            if getattr(self, name) is not None
        }
        return replace(
            paper,
            copies=copies,
            classifier_copies=classifier_copies,
            seed=self.seed,
            **given,
        )


def _hybrid_copies(dataset: str) -> int:
    """The paper's Tables 4, 13 and 15 for CASIA-FASD and its subsets, and else Table 3's."""
    if dataset in ("casia-fasd", "casia-fasd-overall"):
        return 2
    return 4 if dataset.startswith("casia-fasd-") else HYBRID.copies
