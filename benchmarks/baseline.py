"""The speed baseline: YuNet at 320 pixels and Silent-Face's two networks.

usage: baseline.py WEIGHTS THREADS PATH...

WEIGHTS holds MiniFASNetV2.onnx, MiniFASNetV1SE.onnx and yunet_n_dynamic.onnx. Nothing here
comes from facepad, so that the baseline's start-up time is its own.
"""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # It is read at import.

import onnxruntime

WINDOWS = {"MiniFASNetV2.onnx": 2.7, "MiniFASNetV1SE.onnx": 4.0}
FRAMES_PER_SECOND = 5


Run = Callable[[np.ndarray], list[np.ndarray]]


def on_onnx_runtime(onnx: bytes) -> Run:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(onnx, options)
    name = session.get_inputs()[0].name
    return lambda batch: session.run(None, {name: batch})


class Baseline:
    """Scores the most confident face only, which is the least work that gives a verdict."""

    def __init__(self, weights: Path, runtime: Callable[[bytes], Run] = on_onnx_runtime) -> None:
        self.detector = runtime((weights / "yunet_n_dynamic.onnx").read_bytes())
        self.networks = [
            (runtime((weights / name).read_bytes()), scale) for name, scale in WINDOWS.items()
        ]

    def frame(self, bgr: np.ndarray) -> float:
        box = self._locate(bgr)
        if box is None:
            return 0.0
        centre, size = box
        extent, scores = np.array(bgr.shape[1::-1]), []
        for network, scale in self.networks:
            window = size * min(scale, *(extent / size))
            left, top = np.clip(centre - window / 2, 0, extent - window).astype(int)
            crop = cv2.resize(
                bgr[top : top + int(window[1]), left : left + int(window[0])], (80, 80)
            )
            odds = np.exp(_run(network, crop)[0][0])
            scores.append(odds[1] / odds.sum())
        return float(np.mean(scores))

    def encoded(self, data: bytes) -> float:
        return self.frame(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR))

    def file(self, path: Path) -> float:
        if path.suffix != ".mp4":
            return self.encoded(path.read_bytes())
        video = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
        stride, scores = round(video.get(cv2.CAP_PROP_FPS) / FRAMES_PER_SECOND), []
        for number, _ in enumerate(iter(video.grab, False)):
            if number % stride == 0:
                scores.append(self.frame(video.retrieve()[1]))
        return float(np.mean(scores))

    def _locate(self, bgr: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
        zoom = 320 / max(bgr.shape[:2])
        small = cv2.resize(bgr, None, fx=zoom, fy=zoom)
        height, width = small.shape[:2]
        small = cv2.copyMakeBorder(small, 0, -height % 32, 0, -width % 32, cv2.BORDER_CONSTANT)
        outputs = _run(self.detector, small)
        best, box = 0.36, None
        for level, stride in enumerate((8, 16, 32)):
            confidence = (outputs[level] * outputs[3 + level]).ravel()
            cell = int(confidence.argmax())
            if confidence[cell] > best:
                best, raw = confidence[cell], outputs[6 + level][0, cell]
                place = np.array(divmod(cell, small.shape[1] // stride)[::-1])
                box = (place + raw[:2]) * stride / zoom, np.exp(raw[2:]) * stride / zoom
        return box


def _run(network: Run, bgr: np.ndarray) -> list[np.ndarray]:
    return network(np.ascontiguousarray(bgr.transpose(2, 0, 1)[np.newaxis], np.float32))


if __name__ == "__main__":
    cv2.setNumThreads(1)
    weights, threads, *paths = map(Path, sys.argv[1:])
    files = [
        file for path in paths for file in (sorted(path.iterdir()) if path.is_dir() else [path])
    ]
    with ThreadPoolExecutor(int(threads.name)) as pool:
        for file, score in zip(files, pool.map(Baseline(weights).file, files), strict=True):
            print(file, score)
