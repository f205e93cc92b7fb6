"""Time MLBP beside scikit-image, or fit the classifiers to a matrix of the 2018 paper's size."""

import argparse
import resource
import sys
import time
from collections.abc import Callable
from typing import TypeVar

import numpy as np
from skimage.data import astronaut
from skimage.feature import local_binary_pattern

from facepad.classifiers.svm import Kernel
from facepad.features import mlbp
from facepad.features.lbp import MLBP_LEVELS, to_gray
from facepad.methods.vote.gallery import fit_gallery
from facepad.training.pca import fit_pca, fit_scaling
from facepad.training.svm import fit_svm

T = TypeVar("T")


def timed(function: Callable[[], T], repeats: int = 1) -> tuple[T, float]:
    """The result, and the processor seconds of one call."""
    started = time.process_time()
    for _ in range(repeats):
        result = function()
    return result, (time.process_time() - started) / repeats


def time_mlbp() -> None:
    gray = to_gray(astronaut()[:224, 112:336])
    mlbp(gray)
    _, ours = timed(lambda: mlbp(gray), 500)
    _, theirs = timed(
        lambda: [local_binary_pattern(gray, p, r, "nri_uniform") for r, p in MLBP_LEVELS], 10
    )
    print(f"MLBP of 224x224: {ours * 1000:.2f} ms")
    print(f"scikit-image, codes alone: {theirs * 1000:.1f} ms, {theirs / ours:.0f} times as long")


def fit_at_scale() -> None:
    """Random features for 3,491 frames, each in 25 variants. Only time and memory count."""
    random = np.random.default_rng(0)
    hidden = random.standard_normal((3491, 600), np.float32).repeat(25, axis=0)
    live = hidden[:, 0] + hidden[:, 1] * hidden[:, 2] > 0
    hidden[:, 0] += np.where(live, 1, -1)
    hidden += 0.3 * random.standard_normal(hidden.shape, np.float32)
    hidden /= np.arange(1, 601) ** 0.7  # The spectrum falls off, as that of real features does.
    values = hidden @ random.standard_normal((600, 7828), np.float32)
    features = {"mlbp": values[:, :3732], "cnn": values[:, 3732:]}

    pca, seconds = timed(
        lambda: fit_pca(fit_scaling(features, dict.fromkeys(features, 1)), features, 460)
    )
    print(f"PCA to 460 components: {seconds:.0f} s")
    svm, seconds = timed(
        lambda: fit_svm(pca.projection(460, 0.5), features, live, Kernel("polynomial"))
    )
    print(f"Polynomial SVM: {seconds:.0f} s, {len(svm.machine.support):,} support vectors")
    gallery = fit_gallery("all", values)
    _, seconds = timed(lambda: gallery.distances({"all": values[:1]}), 5)
    print(f"Nearest neighbour: {seconds * 1000:.0f} ms a face")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"Peak memory: {peak / (1e9 if sys.platform == 'darwin' else 1e9 / 1024):.1f} GB")


if __name__ == "__main__":
    jobs = {"mlbp": time_mlbp, "scale": fit_at_scale}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    jobs[parser.parse_args().job]()
