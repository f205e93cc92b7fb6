from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import timm
import torch
from timm.models import VGG

from facepad import InputError
from facepad.datasets import read_dataset
from facepad.faces.aligned import PLAIN, AlignedCrop
from facepad.methods import hybrid, vote
from facepad.methods.hybrid.tuning import tuning_for as hybrid_tuning
from facepad.methods.papers import network
from facepad.methods.papers.cache import Work
from facepad.methods.papers.encoder import build_encoder
from facepad.methods.papers.frames import Finder, augmented, describe_each, extract, split_frames
from facepad.methods.papers.quantise import export_static_int8
from facepad.methods.vote.tuning import tuning_for as vote_tuning

HYBRID, VOTE = hybrid_tuning(hybrid.Settings(), "nuaa"), vote_tuning(vote.Settings())


def slim_vgg():
    torch.manual_seed(0)
    vgg = VGG([8, "M", 8, "M", 8, 8, "M", 8, "M", 8, "M"], num_classes=0, mlp_ratio=1 / 64)
    vgg.pretrained_cfg = {"mean": (0.5,) * 3, "std": (0.25,) * 3}
    return vgg.eval()


def test_vgg19_has_the_layers_of_table_2(portrait):
    vgg = timm.create_model(HYBRID.backbone.removeprefix("timm/"), num_classes=0).eval()
    encoder = build_encoder(vgg, HYBRID.size, HYBRID.layers, HYBRID.dropout).eval()
    pixels = torch.from_numpy(portrait[np.newaxis, :224, :224].copy())
    with torch.no_grad():
        fc7, expected = encoder(pixels), vgg(encoder.normalise(pixels))
    assert fc7.shape == (1, 4096)
    assert (fc7.relu() - expected).norm() < 1e-3 * expected.norm()
    filters = [[len(weight) for weight in block[::2]] for block in encoder.blocks()]
    assert filters == [[64] * 2, [128] * 2, [256] * 4, [512] * 4, [512] * 4, [4096, 4096, 2]]
    assert sum(weight.numel() for weight in encoder.parameters()) == 139_578_434
    assert encoder.dropout.p == 0.5


def test_a_vgg_gives_timms_features_in_pytorch_and_in_int8(portrait):
    vgg, pixels = slim_vgg(), np.stack([portrait[at : at + 227, :227] for at in (0, 40, 80)])
    encoder = build_encoder(vgg, 227, VOTE.layers, 0.5).eval()
    with torch.no_grad():
        ours = encoder(torch.from_numpy(pixels)).numpy()
        theirs = vgg(encoder.normalise(torch.from_numpy(pixels))).numpy()
    np.testing.assert_allclose(ours[:, encoder.columns["relu7"]], theirs, atol=1e-4)
    exported = export_static_int8(encoder, pixels)
    assert b"QLinearConv" in exported.onnx
    assert np.linalg.norm(exported.run(pixels)[0] - ours) < 0.1 * np.linalg.norm(ours)


def test_a_vgg_refuses_a_size_that_its_dense_layers_do_not_fit():
    with pytest.raises(InputError, match="from 224 to 255"):
        build_encoder(slim_vgg(), 112, HYBRID.layers, 0.5)


def test_the_rate_drops_to_a_tenth_every_two_epochs_as_in_table_6():
    steps = list(islice(network.schedule(70, HYBRID), 3 * HYBRID.epochs))
    assert [share for _, share in steps[::3]] == pytest.approx([1, 1, 0.1, 0.1, 0.01, 0.01])
    assert sorted(np.concatenate([rows for rows, _ in steps[:3]])) == list(range(70))
    assert [len(rows) for rows, _ in steps[:3]] == [32, 32, 6]


def test_vote_slows_each_earlier_block_and_quick_freezes_all_but_two():
    encoder = build_encoder(slim_vgg(), 227, VOTE.layers, 0.5)
    rates = [group["lr"] for group in network.parameter_groups(encoder, VOTE)]
    assert rates == pytest.approx([0.001 * VOTE.layer_decay**depth for depth in range(6)])
    assert len(network.parameter_groups(encoder, replace(VOTE, quick_steps=1))) == 3
    assert [block[0].requires_grad for block in encoder.blocks()] == [False] * 3 + [True] * 3


@pytest.mark.parametrize(
    ("settings", "copies"),
    [
        (HYBRID, 25),
        (hybrid_tuning(hybrid.Settings(), "casia-fasd"), 2),
        (hybrid_tuning(hybrid.Settings(), "casia-fasd-cut"), 4),
        (VOTE, 20),
    ],
)
def test_augmentation_counts_are_the_papers(settings, copies):
    assert (settings.copies, settings.quick_steps, settings.views[0]) == (copies, None, PLAIN)
    assert len(set(settings.views)) == len(settings.views) >= copies


@pytest.mark.parametrize(
    ("given", "context"), [({}, 2), ({"faithful": True}, 1), ({"faithful": True, "context": 3}, 3)]
)
def test_hybrids_crop_is_wider_than_the_papers_unless_faithful(given, context):
    assert hybrid_tuning(hybrid.Settings(**given), "nuaa").context == context
    assert VOTE.context == 1


def test_networks_share_a_quick_runs_steps():
    assert vote_tuning(vote.Settings(quick=True), networks=3).quick_steps == 80
    assert hybrid_tuning(hybrid.Settings(quick=True), "nuaa").quick_steps == 120


@pytest.fixture
def training(manifest, landmarker, backbone, tmp_path):
    work = Work(tmp_path, "cpu", 1)
    frames = split_frames(read_dataset(manifest), "test", Finder(None, landmarker), None, work)
    settings = replace(HYBRID, backbone=backbone, size=32, copies=2, epochs=3)
    return frames, AlignedCrop(landmarker, "landmarks", 32), settings


def test_all_25_views_of_a_frame_differ(training):
    copies = augmented(training[0], HYBRID.views, 25)
    assert {frame.view for frame in copies[24:48]} == set(HYBRID.views[1:])


def test_the_gpu_extractor_gives_the_networks_features_in_batches(training, tmp_path):
    frames, crop, _ = training
    tuned = network.fine_tune(*training, work := Work(tmp_path, "cpu", 1))
    assert tuned.fastest is tuned.embedding
    batched = network.OnGpu(tuned.encoder, tuned.key, torch.device("cpu"))
    expected = describe_each(crop, tuned.exact, frames)
    np.testing.assert_allclose(extract(frames, crop, batched, work, ""), expected, atol=1e-4)


def test_an_interrupted_run_resumes_to_the_same_weights(training, tmp_path, monkeypatch):
    monkeypatch.setattr(network, "_SAVE_EVERY_SECONDS", -1)
    steps = []

    def stop_once(items, description, total=None):
        for item in items:
            if description == "Training the network":
                steps.append(item)
                if len(steps) == 3:
                    raise KeyboardInterrupt
            yield item

    work = Work(tmp_path / "stopped", "cpu", 1, stop_once)
    with pytest.raises(KeyboardInterrupt):
        network.fine_tune(*training, work)
    resumed = network.fine_tune(*training, work).encoder
    whole = network.fine_tune(*training, Work(tmp_path / "whole", "cpu", 1)).encoder
    assert len(steps) == 4
    assert resumed.output.weight.any()
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), rtol=0, atol=0)
