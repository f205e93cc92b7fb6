"""Random views of the examples: what the network sees at each step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from facepad.faces.crops import brightened, cut, window_box
from facepad.faces.face import Face
from facepad.media.resize import resize
from facepad.runtime.arrays import Box, Floats, Pixels
from facepad.training.augment import degrade, recolour
from facepad.training.finetune.examples import Example, balanced_weights

Subject = Literal["person", "drawing", "thing"]


@dataclass(frozen=True)
class Pool:
    """Examples that make up `share` of the draws. `simulate` turns each into an attack."""

    examples: Sequence[Example]
    share: float
    boosts: dict[str, float] = field(default_factory=dict)
    simulate: Callable[[Pixels, Box, np.random.Generator], Pixels] | None = None
    least_scale: float = 0.0
    """The tightest window that still shows what the label rests on."""
    subject: Subject = "person"
    teaches_liveness: bool = True
    """False for pictures so altered that neither a label nor a teacher can say if they are live."""

    @cached_property
    def _cumulative(self) -> Floats:
        return balanced_weights(self.examples, self.boosts).cumsum()

    def draw(self, rng: np.random.Generator) -> Example:
        return self.examples[int(np.searchsorted(self._cumulative[:-1], rng.random()))]


@dataclass(frozen=True)
class Views:
    """Makes batches of pixels, (N, size, size, 3), and labels: 1 live, 0 attack, NaN unknown."""

    pools: Sequence[Pool]
    size: int
    scales: tuple[float, float]
    batch_size: int
    restyled: bool = True

    def __call__(self, rng: np.random.Generator) -> list[NDArray[Any]]:
        shares = np.array([pool.share for pool in self.pools])
        chosen = rng.choice(len(shares), self.batch_size, p=shares / shares.sum())
        pixels, labels = zip(*(self._view(self.pools[i], rng) for i in chosen), strict=True)
        return [np.stack(pixels), np.array(labels, np.float32)]

    def _view(self, pool: Pool, rng: np.random.Generator) -> tuple[Pixels, float]:
        example = pool.draw(rng)
        image, face = example.image_rgb, example.face
        label = np.nan if example.live is None else float(example.live)
        if pool.simulate:
            image, label = pool.simulate(image, face.box_xyxy, rng), 0.0
        scale = float(np.exp(rng.uniform(*np.log(np.maximum(self.scales, pool.least_scale)))))
        window = _window(image, face, scale, self.size, rng)
        return restyle(window, rng) if self.restyled else brightened(window), label


def restyle(window: Pixels, rng: np.random.Generator) -> Pixels:
    """The crop that another camera, in another light, might have given."""
    return brightened(degrade(recolour(window, rng), rng))


def _window(image: Pixels, face: Face, scale: float, size: int, rng: np.random.Generator) -> Pixels:
    """A window as `WindowCrop` cuts it, but shifted, tilted and perhaps mirrored."""
    x, y = (rng.normal(0, 0.06, 2) * face.size).round().astype(int).tolist()
    if rng.random() < 0.5:
        tilt = cv2.getRotationMatrix2D(face.centre, rng.normal(0, 9), 1)
        tilted = cv2.warpAffine(image, tilt, image.shape[1::-1], borderMode=cv2.BORDER_REFLECT)
        image = cast(Pixels, tilted)
    window = resize(cut(image, window_box(face.moved(x, y), scale, image.shape)), size, size)
    return cast(Pixels, cv2.flip(window, 1)) if rng.random() < 0.5 else window
