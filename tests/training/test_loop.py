from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from facepad import FacepadError, InputError
from facepad.runtime.network import Network
from facepad.training import loop
from facepad.training.checkpoints import Checkpoint
from facepad.training.devices import pick_device
from facepad.training.export import check_export, export

CPU = torch.device("cpu")


def fit(run, fingerprint="data"):
    torch.manual_seed(0)
    net = nn.Sequential(nn.Linear(2, 8), nn.Dropout(0.1), nn.Linear(8, 1))
    loop.optimise(
        net,
        lambda x: ((net(x)[:, 0] - x.sum(1)) ** 2).mean(),
        lambda rng: [rng.standard_normal((16, 2), np.float32)],
        [{"params": [*net.parameters()], "lr": 0.05}],
        steps=60,
        name="net",
        fingerprint=fingerprint,
        run=run,
        regime=replace(loop.ADAMW, save_every_seconds=0),
    )
    return net(torch.ones(2)).item()


def test_a_resumed_run_ends_exactly_where_an_unbroken_one_does(tmp_path):
    totals = []

    def stop_after_40(items, description, total=None):
        totals.append(total)
        for done, item in enumerate(items):
            if done == 40:
                raise KeyboardInterrupt
            yield item

    run = loop.Run(CPU, 1, tmp_path, stop_after_40)
    with pytest.raises(KeyboardInterrupt):
        fit(run)
    assert fit(run) == fit(loop.Run(CPU, 1)) == pytest.approx(2, abs=0.2)
    assert totals == [60, 20]
    assert fit(run) != fit(loop.Run(CPU, 2))
    with pytest.raises(InputError, match="other data or settings"):
        fit(run, "changed data")


def test_cuda_without_a_gpu_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert pick_device("auto") == CPU
    with pytest.raises(InputError, match="no usable GPU"):
        pick_device("cuda")


class Flat(nn.Linear):
    def forward(self, pixels):
        return super().forward(pixels.float().flatten(1))


def test_an_export_that_differs_from_pytorch_is_refused():
    examples = np.random.default_rng(0).integers(0, 256, (3, 8, 8, 3), np.uint8)
    network = export(Flat(192, 32), examples, "float16")
    assert len(network.onnx) < 192 * 32 * 3
    with pytest.raises(FacepadError, match="differs from PyTorch"):
        check_export(Flat(192, 32), network, examples, 0.03)


@pytest.mark.parametrize(("weights", "optimised"), [("bytes", False), ("int8", True)])
def test_a_quantised_network_is_never_run_in_haste(weights, optimised):
    examples = np.random.default_rng(0).integers(0, 256, (3, 8, 8, 3), np.uint8)
    network = Network(export(Flat(192, 32, bias=False), examples, weights).onnx, hasty=True)
    network.run(examples)
    assert bool(network._session) == optimised


def test_weights_stored_as_bytes_are_computed_in_floats():
    examples = np.random.default_rng(0).integers(0, 256, (3, 8, 8, 3), np.uint8)
    net = Flat(192, 64, bias=False)
    network = export(net, examples, "bytes")
    assert len(network.onnx) < 192 * 64 * 1.2
    check_export(net, network, examples, 0.01)
    # With integer arithmetic, the other rows of a batch would set each one's rounding.
    assert network.run(examples)[0][:1] == pytest.approx(network.run(examples[:1])[0], abs=1e-3)


def test_a_full_disk_is_named_and_keeps_the_last_checkpoint(tmp_path):
    resource = pytest.importorskip("resource")
    checkpoint = Checkpoint(tmp_path / "net.pt", 0)
    checkpoint.save_if_due(True, step=1)
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, usual[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            checkpoint.save_if_due(True, step=2, weights=torch.zeros(100_000))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert checkpoint.read() == {"step": 1}
