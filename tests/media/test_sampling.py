import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted import timed_video, video

from facepad.media import video_files
from facepad.media.frames import CLIP_LIMITS
from facepad.media.sampling import shown_frames


def ramp(count):
    return [np.full((32, 32, 3), 4 * index, np.uint8) for index in range(count)]


def picked(clip):
    return [(shown.frame.time, shown.steps) for shown in shown_frames(clip, 0.2, CLIP_LIMITS)]


def test_the_instants_depend_on_the_content_alone():
    clip = video(ramp(60), 30)
    assert picked(clip) == picked(clip) != picked(video(ramp(60)[::-1], 30))
    assert [steps for _, steps in picked(clip)] == [1] * 10


@settings(max_examples=25)
@given(st.lists(st.sampled_from([0.02, 0.04, 0.04, 0.3, 1.1]), min_size=2, max_size=20))
def test_a_frame_stands_for_as_long_as_it_is_shown(seconds):
    found = {
        round(time, 2): steps
        for time, steps in picked(timed_video(ramp(len(seconds)), seconds, "matroska"))
    }
    for start, length in zip(np.cumsum([0, *seconds[:-1]]), seconds, strict=True):
        assert abs(found.get(round(start, 2), 0) - length * 5) < 2


@pytest.mark.parametrize(("container", "codec"), [("mp4", "libx264"), ("avi", "mjpeg")])
def test_skipping_frames_in_the_decoder_changes_nothing(container, codec, monkeypatch):
    thinned = picked(clip := video(ramp(60), 30, container, codec))
    monkeypatch.setattr(video_files, "_thinned", lambda packets, *_: packets)
    assert thinned == picked(clip)
