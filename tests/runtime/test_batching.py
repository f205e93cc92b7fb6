import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import TensorProto, helper

import facepad
from facepad.model.archive import read_archive
from facepad.model.loading import WEIGHTS
from facepad.runtime import batching, network
from facepad.runtime.batching import Batcher


@given(st.lists(st.tuples(st.integers(1, 3), st.integers(1, 3)), max_size=24))
def test_each_caller_gets_its_own_rows(shapes):
    def run(rows):
        time.sleep(0.0005)
        return [rows * 2, rows.sum(axis=1)]

    inputs = [np.full(shape, number) for number, shape in enumerate(shapes)]
    with ThreadPoolExecutor(8) as pool:
        for rows, (doubled, sums) in zip(inputs, pool.map(Batcher(run), inputs), strict=True):
            assert np.array_equal(doubled, rows * 2)
            assert np.array_equal(sums, rows.sum(axis=1))


@pytest.mark.parametrize("fails", [False, True])
def test_callers_who_wait_share_one_run_and_its_fault(fails):
    sizes, started = [], threading.Event()

    def run(rows):
        started.set()
        while not sizes and len(batcher._waiting) < 5:
            time.sleep(0.001)
        sizes.append(len(rows))
        if fails:
            raise ValueError
        return [rows]

    batcher = Batcher(run)
    with ThreadPoolExecutor(6) as pool:
        answers = [pool.submit(batcher, np.zeros((1, 2)))]
        started.wait()
        answers += [pool.submit(batcher, np.zeros((1, 2))) for _ in range(5)]
    assert sizes == [1, 5]
    assert [answer.exception() is not None for answer in answers] == [fails] * 6


def test_batched_networks_give_the_scores_of_single_faces(portrait, monkeypatch):
    """The CPU stands in for the GPU."""
    pictures = [np.roll(portrait[: 320 - shift], shift, axis=1) for shift in range(0, 64, 4)]
    single = [facepad.check(picture) for picture in pictures]
    monkeypatch.setattr(network, "_CUDA", network._CPU)
    monkeypatch.setattr(batching, "FULL_BATCH", 3)
    model = read_archive(WEIGHTS / "default.facepad", facepad.Model)
    for one, batched in zip(single, model.check_many(pictures, threads=8), strict=True):
        assert (batched.verdict, batched.score) == (one.verdict, pytest.approx(one.score, abs=1e-4))
    networks = {name: feature.extractor.network for name, feature in model.features.items()}
    assert networks["small_foveated"]._batcher


def test_a_dynamically_quantised_network_is_not_batched(monkeypatch):
    """It takes one range for a batch, so faces would sway each other."""
    monkeypatch.setattr(network, "_CUDA", network._CPU)
    graph = helper.make_graph(
        [helper.make_node("DynamicQuantizeLinear", ["x"], ["y", "step", "zero"])],
        "quantise",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["n", 2])],
        [helper.make_tensor_value_info("y", TensorProto.UINT8, ["n", 2])],
    )
    onnx = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    quantised = network.Network(onnx.SerializeToString())
    quantised.open()
    assert not quantised._batcher


@pytest.mark.parametrize("count", [1, 2, 16, 17, 40])
def test_a_gpu_sees_one_row_or_a_full_batch(count):
    sizes, rows = set(), np.arange(count * 2.0).reshape(count, 2)
    (doubled,) = batching.in_full_batches(lambda x: sizes.add(len(x)) or [2 * x], rows)
    assert np.array_equal(doubled, 2 * rows)
    assert sizes == {1 if count == 1 else batching.FULL_BATCH}


def test_on_a_gpu_each_shape_has_a_session_up_to_a_limit(monkeypatch):
    on_cpu = facepad.load("fast").locator.network
    inputs = [np.full((1, 32, 32 * width, 3), 99, np.uint8) for width in (1, 2, 1, 3, 2)]
    expected = [on_cpu.run(pixels)[0] for pixels in inputs]
    monkeypatch.setattr(network, "_CUDA", network._CPU)
    monkeypatch.setattr(network, "_MOST_SHAPES", 2)
    on_gpu = network.Network(on_cpu.onnx)
    assert all(map(np.allclose, (on_gpu.run(pixels)[0] for pixels in inputs), expected))
    assert len(set(map(id, on_gpu._by_shape.values()))) == 2


@pytest.mark.filterwarnings("ignore:Duplicate provider")
def test_the_probe_of_cuda_runs(monkeypatch):
    monkeypatch.setattr(network, "_CUDA", network._CPU)
    assert network._cuda_works.__wrapped__()
