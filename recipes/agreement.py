"""Does ONNX Runtime give the same verdicts without its graph optimisations?"""

from functools import cache
from pathlib import Path
from typing import Any

import onnxruntime
from benchmark import FOLDS, model_file, read_benchmark
from corpus import corpus_parser
from networks import with_networks

import facepad
from facepad.runtime.network import Network


class Unoptimised(Network):
    def __init__(self, onnx: bytes) -> None:
        super().__init__(onnx)
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1
        self._plain = onnxruntime.InferenceSession(onnx, options)

    def run(self, batch: Any) -> list[Any]:
        return list(self._plain.run(None, {"pixels": batch}))


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("work", type=Path, help="the folder that liveness.py filled")
    parser.add_argument("--every", type=int, default=1, help="take one picture in so many")
    args = parser.parse_args()
    stills = [case.entry for case in read_benchmark(args.lists, args.data) if case.entry.faces]
    plain, same, gaps = cache(Unoptimised), 0, []
    for fold in FOLDS:
        model = facepad.load(model_file(args.work, "default", fold))
        other = with_networks(model, lambda network: plain(network.onnx))
        paths = [entry.path for entry in stills if entry.fold == fold][:: args.every]
        for ours, theirs in zip(model.check_many(paths), other.check_many(paths), strict=True):
            same += ours.verdict == theirs.verdict
            gaps.append(abs((ours.score or 0) - (theirs.score or 0)))
    print(f"{same} of {len(gaps)} verdicts agree; scores differ by {max(gaps):.4f} at most")


if __name__ == "__main__":
    main()
