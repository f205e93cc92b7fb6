"""Check that CUDA gives the CPU's verdicts, and print the frames that each judges in a second."""

import argparse
import sys
import time
from pathlib import Path

import cv2

import facepad
from facepad.runtime.parallel import core_count

LEAST_AGREEMENT = 0.995


def rate(model: facepad.Model, files: list[bytes], threads: int, seconds: float) -> float:
    """Frames a second, after a round that opens the networks for these shapes."""
    round_ = files if threads == 1 else files * -(-8 * threads // len(files))
    model.check_many(round_, threads=threads)
    count, began = 0, time.perf_counter()
    while time.perf_counter() - began < seconds:
        count += len(model.check_many(round_, threads=threads))
    return count / (time.perf_counter() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="default, fast, or a model file")
    parser.add_argument("folder", type=Path, help="holds JPEGs, best all of one size")
    parser.add_argument("--most", type=int, default=100, help="how many of them to use")
    parser.add_argument("--seconds", type=float, default=1.5, help="for each timing")
    parser.add_argument("--device", default="cuda", help="cpu tries this script without a GPU")
    args = parser.parse_args()
    paths = sorted(p for p in args.folder.rglob("*") if p.suffix.lower() in (".jpg", ".jpeg"))
    if not (files := [path.read_bytes() for path in paths[: args.most]]):
        sys.exit(f"{args.folder} holds no JPEG")
    cv2.setNumThreads(1)
    cpu, gpu = facepad.load(args.model), facepad.load(args.model, device=args.device)
    print("Providers:", *gpu.locator.network.open().get_providers())

    began = time.perf_counter()
    gpu.warm_up()
    print(f"Warming up took {time.perf_counter() - began:.1f} s")
    pairs = list(zip(cpu.check_many(files), gpu.check_many(files), strict=True))
    agreed = sum(a.verdict == b.verdict for a, b in pairs)
    gap = max(abs((a.score or 0) - (b.score or 0)) for a, b in pairs)
    print(f"{agreed} of {len(files)} verdicts agree; scores differ by {gap:.4f} at most\n")

    print(f"| Threads | CPU | {args.device} |\n|---|---|---|", flush=True)
    for threads in sorted({1, core_count()}):
        rates = (f"{rate(model, files, threads, args.seconds):.0f}" for model in (cpu, gpu))
        print(f"| {threads} | {' | '.join(rates)} |", flush=True)
    sys.exit(agreed < LEAST_AGREEMENT * len(files))


if __name__ == "__main__":
    main()
