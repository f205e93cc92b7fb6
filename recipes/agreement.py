"""Do ONNX Runtime, with and without its graph optimisations, and PyTorch give the same verdicts?

PyTorch runs the three liveness networks as they were trained, before their weights were rounded.
"""

from collections import Counter, defaultdict
from functools import cache
from pathlib import Path
from typing import Any

import onnxruntime
import torch
from benchmark import FOLDS, model_file, read_benchmark
from corpus import corpus_parser
from liveness import LARGE, SMALL
from msgspec.structs import replace
from networks import with_networks

import facepad
from facepad.features.feature import Embedding
from facepad.methods.finetune.encoder import TEXTURE, Encoder
from facepad.runtime.network import Network

ENCODERS = {
    "texture": ("texture", TEXTURE),
    "small": ("student", SMALL),
    "large": ("teacher", LARGE),
}


class Unoptimised(Network):
    def __init__(self, onnx: bytes) -> None:
        super().__init__(onnx)
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1
        self._plain = onnxruntime.InferenceSession(onnx, options)

    def run(self, batch: Any) -> list[Any]:
        return list(self._plain.run(None, {"pixels": batch}))


class InPyTorch(Network):
    def __init__(self, checkpoints: Path, name: str) -> None:
        super().__init__(b"")
        file, settings = ENCODERS[name]
        weights = torch.load(checkpoints / f"{file}.pt", map_location="cpu")["average"]
        self._encoder = Encoder(settings).eval()
        # The student's checkpoint also holds a projection, after the encoder.
        own = {key.removeprefix("0."): value for key, value in weights.items() if key[:2] != "1."}
        self._encoder.load_state_dict(own)

    @torch.no_grad()
    def run(self, batch: Any) -> list[Any]:
        return [self._encoder(torch.from_numpy(batch.copy())).numpy()]


def variants(model: facepad.Model, checkpoints: Path) -> dict[str, facepad.Model]:
    plain, in_pytorch = cache(Unoptimised), cache(InPyTorch)
    features = {
        name: replace(feature, extractor=Embedding(in_pytorch(checkpoints, name.split("_")[0])))
        for name, feature in model.features.items()
    }
    return {
        "without optimisations": with_networks(model, lambda network: plain(network.onnx)),
        "PyTorch": replace(model, features=features),
    }


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("work", type=Path, help="the folder that liveness.py filled")
    parser.add_argument("--every", type=int, default=1, help="take one picture in so many")
    args = parser.parse_args()
    stills = [case.entry for case in read_benchmark(args.lists, args.data) if case.entry.faces]
    same: Counter[str] = Counter()
    gaps: dict[str, float] = defaultdict(float)
    total = 0
    for fold in FOLDS:
        model = facepad.load(model_file(args.work, "default", fold))
        paths = [entry.path for entry in stills if entry.fold == fold][:: args.every]
        usual, total = model.check_many(paths), total + len(paths)
        for name, other in variants(model, args.work / f"checkpoints-without-{fold}").items():
            for ours, theirs in zip(usual, other.check_many(paths), strict=True):
                same[name] += ours.verdict == theirs.verdict
                gaps[name] = max(gaps[name], abs((ours.score or 0) - (theirs.score or 0)))
    for name, count in same.items():
        print(
            f"{name}: {count} of {total} verdicts agree; scores differ by {gaps[name]:.4f} at most"
        )


if __name__ == "__main__":
    main()
