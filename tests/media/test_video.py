import contextlib
import io
import struct
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scripted import SKIN, animation, frame, in_hlg, video

from facepad.media import video_files
from facepad.media.video import ClipLimits, sample_frames
from facepad.runtime.errors import InputError, LimitError

KINDS = {
    "mp4": {"options": {"movflags": "frag_keyframe+empty_moov"}},
    "mov-hevc": {"container": "mov", "codec": "libx265"},
    "avi-mjpeg": {"container": "avi", "codec": "mjpeg"},
    "avi-h264": {"container": "avi"},
    "avi-mpeg4": {"container": "avi", "codec": "mpeg4"},
    "mkv": {"container": "matroska"},
    "browser-webm": {"container": "webm", "codec": "libvpx", "piped": True},
}
GRAIN = list(np.random.default_rng(0).integers(0, 256, (20, 128, 160, 3), np.uint8))


def ramp(count):
    return [np.full((128, 160, 3), 4 * index, np.uint8) for index in range(count)]


@pytest.mark.parametrize("kind", KINDS)
def test_each_fifth_of_a_second_gives_one_frame_from_that_time(kind):
    frames = list(sample_frames(video(ramp(60), 30, **KINDS[kind])))
    assert [int(f.time * 5 + 0.01) for f in frames] == list(range(10))
    assert [f.rgb.mean() / 4 / 30 for f in frames] == pytest.approx(
        [f.time for f in frames], abs=0.05
    )


@pytest.mark.parametrize("kind", KINDS)
def test_no_rate_gives_every_frame(kind):
    times = [f.time for f in sample_frames(video(ramp(12), 30, **KINDS[kind]), None)]
    assert times == pytest.approx(np.arange(12) / 30, abs=0.002)


def test_the_browser_webm_really_has_no_duration():
    with av.open(io.BytesIO(video("LLL", **KINDS["browser-webm"]))) as container:
        assert container.duration is None


@pytest.mark.parametrize(("kind", "most"), [("avi-mjpeg", 10), ("mkv", 45)])
def test_frames_that_nothing_needs_are_not_decoded(kind, most, monkeypatch):
    decoded, present = [], video_files.present
    monkeypatch.setattr(
        video_files, "present", lambda *a: (decoded.append(f) or f for f in present(*a))
    )
    assert len(list(sample_frames(video("L" * 60, 30, **KINDS[kind])))) == 10
    assert len(decoded) <= most


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarters", range(4))
def test_frames_are_upright(quarters, mirrored):
    upright = frame("L", box=(0, 0, 64, 32))
    stored = np.rot90(upright[:, ::-1] if mirrored else upright, -quarters).copy()
    clip = video(
        [stored],
        container="mov",
        prepare=lambda stream: stream.set_display_rotation(90 * quarters, hflip=mirrored),
    )
    (shown,) = sample_frames(clip)
    assert np.abs(shown.rgb.astype(int) - upright).mean() < 3


def test_a_phones_hdr_keeps_its_colours():
    def tag(stream):
        stream.codec_context.pix_fmt = "yuv420p10le"
        stream.codec_context.color_trc, stream.codec_context.color_primaries = 18, 9

    # x265 gives a clip of under three frames arbitrary decoding times, which a muxer may refuse.
    clip = video([frame(in_hlg(SKIN))] * 5, prepare=tag, **KINDS["mov-hevc"])
    assert next(sample_frames(clip)).rgb[64, 80].tolist() == pytest.approx(SKIN, abs=8)


def test_pixels_that_are_not_square_are_stretched():
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    assert next(sample_frames(video("L", prepare=widen))).rgb.shape == (128, 240, 3)


@pytest.mark.parametrize(
    ("asked", "shape", "reduction"),
    [
        ({"long_side": 100}, (80, 100, 3), 1.6),
        ({"long_side": 999}, (128, 160, 3), 1),
        ({"enough": 70}, (64, 80, 3), 2),
        ({"enough": 81}, (128, 160, 3), 1),
    ],
)
@pytest.mark.parametrize("make", [video, animation])
def test_frames_shrink(make, asked, shape, reduction):
    first = next(sample_frames(make("LA"), **asked))
    assert (first.rgb.shape, first.reduction) == (shape, reduction)


@pytest.mark.parametrize("kind", ["GIF", "WEBP", "PNG", "AVIF"])
def test_an_animation_keeps_its_own_times(kind):
    frames = list(sample_frames(animation("LALA", kind, [100, 100, 1000, 300])))
    assert [f.time for f in frames] == pytest.approx([0, 0.2, 1.2])
    assert [f.duration for f in frames] == pytest.approx([0.1, 1, 0.3])


def test_a_callers_animation_stays_on_its_frame():
    image = Image.open(io.BytesIO(animation("LAL")))
    image.seek(1)
    assert len(list(sample_frames(image))) == 3
    assert image.tell() == 1


def test_a_path_bytes_and_a_file_agree_whatever_the_name(tmp_path):
    clip, path = video("LLAALL"), tmp_path / "vidéo 1:2 视频.JPG"
    path.write_bytes(clip)
    with path.open("rb") as file:
        readings = [[f.rgb for f in sample_frames(s)] for s in (clip, path, str(path), file)]
        assert not file.closed
    assert len(readings[0]) == 3
    assert all(np.array_equal(reading, readings[0]) for reading in readings)


@pytest.mark.parametrize("kind", ["plain-mp4", *(k for k in KINDS if k != "browser-webm")])
def test_a_truncated_video_is_refused_before_any_frame(kind):
    clip = video(GRAIN, **KINDS.get(kind, {}))
    for kept in (0.01, 0.5, 0.8):
        with pytest.raises(InputError, match="truncated"):
            next(sample_frames(clip[: int(len(clip) * kept)]))


@pytest.mark.parametrize("kind", ["GIF", "WEBP", "PNG"])
def test_a_truncated_animation_is_refused(kind):
    clip = animation("LALALALA", kind)
    with pytest.raises(InputError, match="truncated"):
        list(sample_frames(clip[: len(clip) * 2 // 3]))


def recording(container, video_frames, sound_seconds):
    file = io.BytesIO()
    with av.open(file, "w", container) as output:
        pictures = output.add_stream("libx264", rate=10, width=160, height=128)
        sound = output.add_stream("aac", rate=8000, layout="mono")
        for image in ramp(video_frames):
            output.mux(pictures.encode(av.VideoFrame.from_ndarray(image)))
        silence = av.AudioFrame.from_ndarray(
            np.zeros((1, 8000 * sound_seconds), np.float32), "fltp", "mono"
        )
        silence.sample_rate, silence.pts = 8000, 0
        output.mux([*sound.encode(silence), *sound.encode(None), *pictures.encode(None)])
    return file.getvalue()


@pytest.mark.parametrize("container", ["mp4", "matroska"])
def test_sound_that_outlasts_the_picture_is_no_truncation(container):
    assert len(list(sample_frames(recording(container, 10, 4)))) == 5


@pytest.mark.parametrize("container", ["mp4", "matroska"])
def test_a_video_with_no_frames_says_so(container):
    with pytest.raises(InputError, match="no frames"):
        next(sample_frames(recording(container, 0, 1)))


@pytest.mark.parametrize(
    ("content", "message"), [(b"", "empty"), (b"Dear diary\n" * 500, "not a readable picture")]
)
def test_what_is_not_media_says_so(content, message):
    with pytest.raises(InputError, match=message):
        next(sample_frames(content))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.ffconcat", "ffconcat version 1.0\nfile real.mp4\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.mp4\n#EXT-X-ENDLIST\n"),
    ],
)
def test_a_playlist_opens_nothing(name, text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "real.mp4").write_bytes(video("LLLLLL", **KINDS["mp4"]))
    (tmp_path / name).write_text(text)
    with av.open(name) as unguarded:
        assert len(list(unguarded.decode(video=0))) == 6
    for source in (name, text.encode()):
        with pytest.raises(InputError, match="not a readable"):
            next(sample_frames(source))


@pytest.mark.parametrize(
    ("clip", "limits", "message"),
    [
        (lambda: video("L" * 30), ClipLimits(seconds=2), "longer than 2 seconds"),
        (lambda: video("L" * 30, **KINDS["browser-webm"]), ClipLimits(seconds=2), "longer than"),
        (lambda: video(ramp(30), 1000), ClipLimits(seconds=0.1), "more than 24 frames"),
        (lambda: video("L"), ClipLimits(frame_pixels=1000), "more than 1,000 pixels"),
        (lambda: animation("LA"), ClipLimits(frame_pixels=1000), "more than 1,000 pixels"),
    ],
)
def test_limits_hold_before_any_frame(clip, limits, message):
    with pytest.raises(LimitError, match=message):
        next(sample_frames(clip(), limits=limits))


def test_a_gif_that_claims_a_vast_canvas_is_refused():
    clip = animation("LA")
    with pytest.raises(LimitError):
        next(sample_frames(clip[:6] + struct.pack("<HH", 15000, 15000) + clip[10:]))


@pytest.mark.parametrize("kind", ["mp4", "mkv", "avi-mpeg4", "browser-webm"])
def test_damage_gives_frames_or_an_input_error(kind):
    clip = video(ramp(6), **KINDS[kind])

    @settings(max_examples=40, derandomize=True, deadline=None)
    @given(st.lists(st.tuples(st.integers(0, len(clip) - 1), st.integers(0, 255)), max_size=8))
    def check(changes):
        damaged = bytearray(clip)
        for place, value in changes:
            damaged[place] = value
        with contextlib.suppress(InputError):
            times = [f.time for f in sample_frames(damaged)]
            assert times == sorted(set(times)) != []

    check()


@pytest.mark.parametrize("kind", ["GIF", "WEBP"])
def test_a_long_animation_stops_at_the_limit(kind):
    with pytest.raises(LimitError, match="longer than 2 seconds"):
        list(sample_frames(animation("L" * 12, kind), limits=ClipLimits(seconds=2)))


def test_a_tag_that_is_not_utf_8_does_no_harm():
    data = video("LLLL")
    assert b"Lavf" in data
    assert len(list(sample_frames(data.replace(b"Lavf", b"\xe9\xff\xfe\xe9"), None))) == 4


@pytest.mark.parametrize(
    ("container", "codec"),
    [
        ("mpegts", "libx264"),
        ("mpeg", "mpeg1video"),
        ("vob", "mpeg2video"),
        ("flv", "libx264"),
        ("flv", "flv"),
        ("asf", "wmv2"),
    ],
)
def test_what_recorders_save_is_read(container, codec):
    frames = list(sample_frames(video(ramp(48), 25, container, codec)))
    assert [f.time for f in frames] == pytest.approx(np.arange(10) / 5, abs=0.05)
    assert [f.rgb.mean() / 4 for f in frames] == pytest.approx(np.arange(10) * 5, abs=1.5)


def test_a_broadcast_may_be_recorded_from_and_to_anywhere():
    def short_groups(stream):
        stream.codec_context.gop_size = 4

    clip = video(GRAIN, 10, "mpegts", prepare=short_groups)
    assert 6 <= len(list(sample_frames(clip[len(clip) // 10 : -len(clip) // 10], None))) < 20


def test_an_edit_list_that_hides_a_frame_is_no_truncation():
    clip = bytearray(video(ramp(12), 1))
    at = clip.index(b"elst") + 12
    length, start = struct.unpack_from(">2I", clip, at)
    (second,) = struct.unpack_from(">I", clip, clip.index(b"mdhd") + 16)
    struct.pack_into(">2I", clip, at, length - length // 24, start + second // 2)
    assert len(list(sample_frames(clip))) == 11


@pytest.mark.parametrize("full_range", [False, True])
def test_ycgco_keeps_its_colours(full_range):
    red, green, blue = SKIN
    levels = np.array([red + 2 * green + blue, 2 * green - red - blue, 2 * (red - blue)]) / 4
    levels = levels * ((1, 1, 1) if full_range else np.divide((219, 224, 224), 255))
    levels += (0 if full_range else 16, 128, 128)
    planes = np.broadcast_to(levels.round().astype(np.uint8)[:, None, None], (3, 64, 64)).copy()
    file = io.BytesIO()
    with av.open(file, "w", "mp4") as output:
        stream = output.add_stream("libx264", rate=10, width=64, height=64, pix_fmt="yuv444p")
        shot = av.VideoFrame.from_ndarray(planes, "yuv444p")
        for tagged in (stream.codec_context, shot):
            tagged.colorspace, tagged.color_range = 8, 1 + full_range
        output.mux(stream.encode(shot) + stream.encode(None))
    for long_side in (None, 32):
        shown = next(sample_frames(file, long_side=long_side))
        assert shown.rgb[9, 9].tolist() == pytest.approx(SKIN, abs=3)
