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
from facepad.runtime import network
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
