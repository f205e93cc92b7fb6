"""Fine-tuning a backbone as the papers do: SGD with momentum, by epochs, resumable."""

import math
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from facepad.faces.aligned import AlignedCrop
from facepad.features.feature import Embedding
from facepad.runtime.arrays import Floats, Pixels
from facepad.runtime.errors import FacepadError
from facepad.runtime.network import Network, providers_for
from facepad.training.backbones import load_backbone
from facepad.training.checkpoints import Checkpoint
from facepad.training.devices import mixed_precision, pick_device
from facepad.training.export import export
from facepad.training.papers.cache import Work, digest
from facepad.training.papers.encoder import Encoder, VggEncoder, build_encoder
from facepad.training.papers.frames import Frame, augmented, crops, is_live
from facepad.training.papers.quantise import export_static_int8
from facepad.training.papers.settings import Settings

_QUICK_BLOCKS = 3  # The last two, and what follows them.
_SAVE_EVERY_SECONDS = 600
_EXAMPLES = 24
_NOT_THE_NETWORK = ("backbone", "classifier_copies")  # The backbone counts by its weights.


@dataclass(frozen=True)
class Tuned:
    """A fine-tuned network, exported, and the PyTorch module that it was exported from."""

    embedding: Embedding
    encoder: Encoder
    schedule: str
    """Says which training ran."""

    def exact(self, crops_rgb: Pixels) -> Floats:
        """The features in PyTorch's float32, to compare the exported ones with."""
        with torch.inference_mode():
            features: Floats = self.encoder(torch.from_numpy(crops_rgb)).numpy()
        return features


def load_encoder(settings: Settings) -> Encoder:
    backbone = load_backbone(settings.backbone, num_classes=0)
    return build_encoder(backbone, settings.size, settings.layers, settings.dropout)


def check_trainable(settings: Settings, work: Work) -> None:
    """Name a missing device or backbone now, and not after the faces have been found."""
    pick_device(work.device)
    providers_for(work.device)
    load_encoder(settings)


def fine_tune(frames: Sequence[Frame], crop: AlignedCrop, settings: Settings, work: Work) -> Tuned:
    """Train on frames with faces, or take up what the cache holds of the same training."""
    if work.threads:
        torch.set_num_threads(work.threads)
    encoder = load_encoder(settings)
    pictures = [*frames, *augmented(frames, settings.views, settings.copies)]
    full_steps = settings.epochs * math.ceil(len(pictures) / settings.batch)
    steps = full_steps if settings.quick_steps is None else min(settings.quick_steps, full_steps)
    key = digest(
        [weight.numpy() for weight in encoder.state_dict().values()],
        {name: value for name, value in vars(settings).items() if name not in _NOT_THE_NETWORK},
        (crop.frame, crop.size, crop.scale),
        [frame.identity for frame in frames],
        is_live(frames),
    )
    checkpoint = Checkpoint(work.path("networks", key, ".pt"), _SAVE_EVERY_SECONDS)
    _train(encoder, pictures, crop, settings, steps, work, checkpoint)
    encoder.cpu().eval()

    def exported() -> NDArray[np.uint8]:
        places = np.linspace(0, len(frames) - 1, _EXAMPLES).astype(int)
        examples = np.stack(list(crops([frames[place] for place in places], crop)))
        if isinstance(encoder, VggEncoder):
            return np.frombuffer(export_static_int8(encoder, examples).onnx, np.uint8)
        return np.frombuffer(export(encoder, examples, "int8").onnx, np.uint8)

    network = Network(work.array("networks", key, exported).tobytes(), work.device)
    return Tuned(Embedding(network), encoder, _describe(settings, steps, full_steps))


def _describe(settings: Settings, steps: int, full_steps: int) -> str:
    whole = f"{settings.epochs} epochs over {settings.copies} pictures a frame"
    ran = (
        f"all layers trained for {whole} ({steps:,} steps)"
        if settings.quick_steps is None
        else f"a quick run, in which the last two blocks and the dense layers trained for "
        f"{steps:,} of the {full_steps:,} steps that make {whole}"
    )
    return (
        f"Network: {settings.backbone} at {settings.size} pixels, context {settings.context:g}, "
        f"layer decay {settings.layer_decay:g}, seed {settings.seed}; {ran}."
    )


def parameter_groups(encoder: Encoder, settings: Settings) -> list[dict[str, Any]]:
    """Each trained block's weights and learning rate, from the output back. Others are frozen."""
    blocks = encoder.blocks()[::-1]
    trained = blocks if settings.quick_steps is None else blocks[:_QUICK_BLOCKS]
    for block in blocks[len(trained) :]:
        for weight in block:
            weight.requires_grad_(False)
    return [
        {"params": block, "lr": settings.learning_rate * settings.layer_decay**depth}
        for depth, block in enumerate(trained)
    ]


def schedule(pictures: int, settings: Settings) -> Iterator[tuple[NDArray[np.intp], float]]:
    """Each step's pictures, and the share of the first learning rate that it uses."""
    for epoch in count():
        order = np.random.default_rng([settings.seed, epoch]).permutation(pictures)
        share = 0.1 ** (epoch // settings.drop_every) if settings.drop_every else 1.0
        for start in range(0, pictures, settings.batch):
            yield order[start : start + settings.batch], share


def _train(
    encoder: Encoder,
    pictures: Sequence[Frame],
    crop: AlignedCrop,
    settings: Settings,
    steps: int,
    work: Work,
    checkpoint: Checkpoint,
) -> None:
    device = pick_device(work.device)
    encoder.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    for module in encoder.modules():
        if isinstance(module, nn.BatchNorm2d):  # Frozen blocks must not drift with the batches.
            module.eval()
    groups = parameter_groups(encoder, settings)
    rates = [group["lr"] for group in groups]
    optimiser = torch.optim.SGD(
        groups, momentum=settings.momentum, weight_decay=settings.weight_decay, fused=True
    )
    done = _resume(checkpoint, encoder, optimiser)
    plan = list(islice(schedule(len(pictures), settings), done, steps))
    if not plan:
        return
    labels = torch.from_numpy(is_live(pictures)).long()
    read = _cut_once(pictures, np.concatenate([rows for rows, _ in plan]), crop, work)
    for step, (rows, share) in enumerate(work.track(plan, "Fine-tuning", len(plan)), done + 1):
        torch.manual_seed(settings.seed * steps + step)
        for group, rate in zip(optimiser.param_groups, rates, strict=True):
            group["lr"] = rate * share
        with mixed_precision(device):
            logits = encoder.logits(torch.from_numpy(read(rows)).to(device))
        loss = nn.functional.cross_entropy(logits.float(), labels[rows].to(device))
        if not loss.isfinite():
            raise FacepadError(f"training diverged at step {step}; try --quick or another backbone")
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        sgd = optimiser.state_dict() if step < steps else None
        checkpoint.save_if_due(step == steps, step=step, weights=encoder.state_dict(), sgd=sgd)
    optimiser.zero_grad()


def _resume(checkpoint: Checkpoint, encoder: Encoder, optimiser: torch.optim.Optimizer) -> int:
    """The number of steps already taken."""
    if not (state := checkpoint.read()):
        return 0
    encoder.load_state_dict(state["weights"])
    if state.get("sgd"):
        optimiser.load_state_dict(state["sgd"])
    return int(state["step"])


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
