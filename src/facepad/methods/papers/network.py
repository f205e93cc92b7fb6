"""Fine-tuning a backbone as the papers do: SGD with momentum, by epochs, resumable."""

import copy
import math
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import count, islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from facepad.faces.aligned import AlignedCrop
from facepad.features.feature import Embedding
from facepad.methods.papers.cache import Work, digest
from facepad.methods.papers.encoder import Encoder, VggEncoder, build_encoder
from facepad.methods.papers.frames import Extract, Frame, augmented, crops, is_live, relit
from facepad.methods.papers.quantise import export_static_int8
from facepad.methods.papers.tuning import Tuning
from facepad.runtime.arrays import Floats, Pixels
from facepad.runtime.errors import FacepadError
from facepad.runtime.network import Network, providers_for
from facepad.training.backbones import load_backbone
from facepad.training.devices import mixed_precision, pick_device
from facepad.training.export import export
from facepad.training.loop import Plan, Regime, Run, optimise

_QUICK_BLOCKS = 3  # The last two, and what follows them.
_SAVE_EVERY_SECONDS = 600
_EXAMPLES = 24
_GPU_BATCH = 32


class OnGpu:
    """A fine-tuned network's features from PyTorch, since a GPU cannot run the int8 ones fast."""

    takes_batches = True

    def __init__(self, encoder: Encoder, key: str, device: torch.device) -> None:
        self.encoder, self.key, self.device = copy.deepcopy(encoder).to(device), key, device

    def __call__(self, crops_rgb: Pixels) -> Floats:
        with torch.inference_mode():
            batches = torch.from_numpy(crops_rgb).to(self.device).split(_GPU_BATCH)
            return torch.cat([self.encoder(batch) for batch in batches]).cpu().numpy()


@dataclass(frozen=True)
class Tuned:
    """A fine-tuned network in PyTorch. `key` is the digest of all that went into it."""

    encoder: Encoder
    key: str
    backbone: str
    schedule: str
    """Says which training ran."""
    examples: Pixels
    """Training crops, from which the export takes its ranges."""
    work: Work

    @cached_property
    def embedding(self) -> Embedding:
        """The network in 8-bit integers, as a model file holds it."""

        def exported() -> NDArray[np.uint8]:
            if isinstance(self.encoder, VggEncoder):
                return np.frombuffer(export_static_int8(self.encoder, self.examples).onnx, np.uint8)
            return np.frombuffer(export(self.encoder, self.examples, "int8").onnx, np.uint8)

        onnx = self.work.array("tuned", self.key, exported).tobytes()
        return Embedding(Network(onnx, self.work.device))

    @cached_property
    def fastest(self) -> Extract:
        """The extractor for features that no saved model is fitted to."""
        device = pick_device(self.work.device)
        if device.type == "cpu" or self.work.scheduler:
            return self.embedding
        return OnGpu(self.encoder, self.key, device)

    def exact(self, crops_rgb: Pixels) -> Floats:
        """The features in PyTorch's float32, to compare the exported ones with."""
        with torch.inference_mode():
            features: Floats = self.encoder(torch.from_numpy(crops_rgb)).numpy()
        return features


def load_encoder(tuning: Tuning) -> Encoder:
    backbone = load_backbone(tuning.backbone, num_classes=0)
    return build_encoder(backbone, tuning.size, tuning.layers, tuning.dropout)


def check_trainable(tuning: Tuning, work: Work) -> None:
    """Name a missing device or backbone now, and not after the faces have been found."""
    pick_device(work.device)
    providers_for(work.device)
    load_encoder(tuning)


def fine_tune(frames: Sequence[Frame], crop: AlignedCrop, tuning: Tuning, work: Work) -> Tuned:
    """Train on frames with faces, or take up what the cache holds of the same training."""
    if work.threads:
        torch.set_num_threads(work.threads)
    encoder = load_encoder(tuning)
    copies = augmented(frames, tuning.views, tuning.copies)
    pictures = [*frames, *(relit(copies) if tuning.relit else copies)]
    full_steps = tuning.epochs * math.ceil(len(pictures) / tuning.batch)
    steps = full_steps if tuning.quick_steps is None else min(tuning.quick_steps, full_steps)
    key = digest(
        [weight.numpy() for weight in encoder.state_dict().values()],
        replace(tuning, backbone=""),  # The backbone counts by its weights.
        (crop.frame, crop.size, crop.scale),
        [frame.identity for frame in frames],
        is_live(frames),
    )
    _train(encoder, pictures, crop, tuning, steps, work, work.path("tuned", key, ""))
    encoder.cpu().eval()
    places = np.linspace(0, len(frames) - 1, _EXAMPLES).astype(int)
    examples = np.stack(list(crops([frames[place] for place in places], crop)))
    return Tuned(
        encoder, key, tuning.backbone, _describe(tuning, steps, full_steps), examples, work
    )


def _describe(tuning: Tuning, steps: int, full_steps: int) -> str:
    whole = f"{tuning.epochs} epochs over {tuning.copies} pictures a frame"
    whole += ", relit" if tuning.relit and tuning.copies > 1 else ""
    ran = (
        f"all layers trained for {whole} ({steps:,} steps)"
        if tuning.quick_steps is None
        else f"a quick run, in which the last two blocks and the dense layers trained for "
        f"{steps:,} of the {full_steps:,} steps that make {whole}"
    )
    return (
        f"Network: {tuning.backbone} at {tuning.size} pixels, context {tuning.context:g}, "
        f"layer decay {tuning.layer_decay:g}, seed {tuning.seed}; {ran}."
    )


def parameter_groups(encoder: Encoder, tuning: Tuning) -> list[dict[str, Any]]:
    """Each trained block's weights and learning rate, from the output back. Others are frozen."""
    blocks = encoder.blocks()[::-1]
    trained = blocks if tuning.quick_steps is None else blocks[:_QUICK_BLOCKS]
    for block in blocks[len(trained) :]:
        for weight in block:
            weight.requires_grad_(False)
    return [
        {"params": block, "lr": tuning.learning_rate * tuning.layer_decay**depth}
        for depth, block in enumerate(trained)
    ]


def schedule(pictures: int, tuning: Tuning) -> Iterator[tuple[NDArray[np.intp], float]]:
    """Each step's pictures, and the share of the first learning rate that it uses."""
    for epoch in count():
        order = np.random.default_rng([tuning.seed, epoch]).permutation(pictures)
        share = 0.1 ** (epoch // tuning.drop_every) if tuning.drop_every else 1.0
        for start in range(0, pictures, tuning.batch):
            yield order[start : start + tuning.batch], share


def _train(
    encoder: Encoder,
    pictures: Sequence[Frame],
    crop: AlignedCrop,
    tuning: Tuning,
    steps: int,
    work: Work,
    checkpoints: Path,
) -> None:
    device = pick_device(work.device)
    encoder.to(memory_format=torch.channels_last)
    plan, labels = list(islice(schedule(len(pictures), tuning), steps)), is_live(pictures)

    def batches(remaining: range) -> Iterator[tuple[Pixels, NDArray[np.bool_]]]:
        chosen = [plan[step][0] for step in remaining]
        read = _cut_once(pictures, np.concatenate(chosen), crop, work)
        return ((read(rows), labels[rows]) for rows in chosen)

    def loss(pixels: torch.Tensor, live: torch.Tensor) -> torch.Tensor:
        with mixed_precision(device):
            logits = encoder.logits(pixels)
        if not (value := nn.functional.cross_entropy(logits.float(), live.long())).isfinite():
            raise FacepadError("training diverged; try --quick or another backbone")
        return value

    sgd = partial(
        torch.optim.SGD, momentum=tuning.momentum, weight_decay=tuning.weight_decay, fused=True
    )
    optimise(
        encoder,
        loss,
        Plan(batches),
        parameter_groups(encoder, tuning),
        steps=steps,
        name="network",
        fingerprint=checkpoints.name,
        run=Run(device, tuning.seed, checkpoints, work.track),
        regime=Regime(sgd, lambda step, _: plan[step][1], None, False, _SAVE_EVERY_SECONDS),
    )


def _cut_once(
    pictures: Sequence[Frame], needed: NDArray[np.intp], crop: AlignedCrop, work: Work
) -> Callable[[NDArray[np.intp]], Pixels]:
    """Cut the needed crops in file order, and return a reader of any of them.

    They go to a file with no name, since they may exceed memory and no face may stay on disk.
    """
    rows = sorted(np.unique(needed), key=lambda r: (pictures[r].content, pictures[r].number))
    places = np.zeros(len(pictures), np.intp)
    places[rows] = np.arange(len(rows))
    work.cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=work.cache) as file:
        cut = crops((pictures[row] for row in rows), crop)
        for one in work.track(cut, "Cutting crops", len(rows)):
            file.write(one.tobytes())
        file.flush()
        store = np.memmap(file, np.uint8, "r", shape=(len(rows), crop.size, crop.size, 3))
    return lambda chosen: np.array(store[places[chosen]])
