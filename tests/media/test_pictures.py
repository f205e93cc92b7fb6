import io
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageFile
from scripted import SKIN, in_hlg

from facepad import InputError
from facepad.media.pictures import decoding, load_picture, read_picture
from facepad.runtime.errors import LimitError

STORED_AS = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.transpose(1, 0, 2),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).transpose(1, 0, 2),
    8: lambda a: np.rot90(a, -1),
}


def encode(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def distance(a, b):
    assert a.shape == b.shape
    assert a.dtype == np.uint8
    return np.abs(a.astype(int) - b).mean()


@pytest.fixture
def picture(portrait):
    return portrait[:200]


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_every_orientation_comes_out_upright(picture, kind, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    stored = Image.fromarray(np.ascontiguousarray(STORED_AS[orientation](picture)))
    data = encode(stored, kind, exif=exif)
    assert distance(read_picture(data), picture) < 4
    assert distance(read_picture(Image.open(io.BytesIO(data))), picture) < 4


@pytest.mark.parametrize(
    ("mode", "kind", "options"),
    [
        ("RGB", "JPEG", {"progressive": True}),
        ("CMYK", "JPEG", {}),
        ("RGB", "MPO", {"save_all": True, "append_images": [Image.new("RGB", (50, 50))]}),
        ("RGBA", "PNG", {}),
        ("P", "PNG", {}),
        ("RGB", "AVIF", {"speed": 10}),
        ("RGB", "BMP", {}),
        ("P", "GIF", {}),
    ],
)
def test_formats_give_the_same_pixels(picture, mode, kind, options):
    image = Image.fromarray(picture).convert(mode, palette=Image.Palette.ADAPTIVE)
    assert distance(read_picture(encode(image, kind, **options)), picture) < 4


@pytest.mark.parametrize("suffix", [".png", ".tiff"])
@pytest.mark.parametrize("grey", [False, True])
def test_sixteen_bits_are_scaled_not_clipped(picture, suffix, grey):
    picture = np.repeat(picture[..., :1], 3, axis=2) if grey else picture
    deep = (picture[..., 0] if grey else picture[..., ::-1]).astype(np.uint16) * 257
    assert distance(read_picture(cv2.imencode(suffix, deep)[1].tobytes()), picture) == 0


def test_a_wide_gamut_profile_is_applied(picture):
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    display_p3 = {
        b"rXYZ": (0.5151, 0.2412, -0.0011),
        b"gXYZ": (0.2920, 0.6922, 0.0419),
        b"bXYZ": (0.1571, 0.0666, 0.7841),
    }
    for tag, xyz in display_p3.items():
        (offset,) = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, offset + 8, *(round(v * 65536) for v in xyz))
    profile = bytes(profile).replace("sRGB".encode("utf-16-be"), "Wide".encode("utf-16-be"))
    wide = ImageCms.profileToProfile(
        Image.fromarray(picture), ImageCms.createProfile("sRGB"), io.BytesIO(profile)
    )
    assert distance(np.asarray(wide), picture) > 1.5
    assert distance(read_picture(encode(wide, "PNG", icc_profile=profile)), picture) < 0.5
    jpeg = encode(wide, "JPEG", icc_profile=profile, quality=100, subsampling=0)
    assert distance(read_picture(jpeg), picture) < 1
    broken = encode(Image.fromarray(picture), "PNG", icc_profile=b"broken")
    assert distance(read_picture(broken), picture) == 0


def test_a_face_under_transparency_is_not_seen(picture):
    hidden = np.dstack([picture, np.zeros_like(picture[..., 0])])
    assert (read_picture(encode(Image.fromarray(hidden), "PNG")) == 255).all()


def test_every_kind_of_source_gives_the_same_pixels(picture, tmp_path):
    data = encode(Image.fromarray(picture), "PNG")
    path = tmp_path / "Zoë 顔 1.JPG"
    path.write_bytes(data)
    just_written = io.BytesIO()
    just_written.write(data)
    opaque = np.dstack([picture, np.full_like(picture[..., 0], 255)])
    with path.open("rb") as file:
        for source in (path, str(path), data, bytearray(data), file, just_written, opaque):
            assert distance(read_picture(source), picture) == 0
        assert not file.closed
    assert distance(read_picture(np.asfortranarray(picture)), picture) == 0
    assert distance(read_picture(picture[..., ::-1], "bgr"), picture) == 0


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (b"", "empty"),
        (b"plain text", "not a readable"),
        ("no such file.jpg", "No such file"),
        (None, "pass a path, bytes"),
        (np.zeros((9, 9, 3)), "pass uint8"),
        (np.zeros((3, 9, 9), np.uint8), "channels first"),
        (np.zeros((1, 9, 9, 3), np.uint8), "one picture"),
        (np.zeros((0, 9, 3), np.uint8), "one picture"),
    ],
)
def test_bad_input_names_its_cause(source, message):
    with pytest.raises(InputError, match=message):
        read_picture(source)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF"])
@given(kept=st.floats(0, 0.97))
def test_a_truncated_picture_is_refused(portrait, kind, kept):
    data = encode(Image.fromarray(portrait[:48, :48]), kind)
    with pytest.raises(InputError):
        read_picture(data[: int(len(data) * kept)])


@pytest.mark.parametrize("side", [17_000, 60_000])
def test_a_decompression_bomb_is_refused_by_its_header(side):
    data = bytearray(encode(Image.new("1", (8, 8)), "PNG"))
    struct.pack_into(">2I", data, 16, side, side)
    struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    with pytest.raises(LimitError, match="260 megapixels"):
        read_picture(bytes(data))


def test_a_200_megapixel_photo_is_decoded_small():
    picture = load_picture(encode(Image.new("L", (16320, 12240)), "JPEG"), enough=800)
    assert (picture.rgb.shape, picture.reduction) == ((1530, 2040, 3), 8)


def test_a_heic_picture_comes_out_upright():
    expected = np.zeros((96, 64, 3), np.uint8)
    expected[:48, :32], expected[48:, 32:] = (220, 30, 30), (30, 30, 220)
    assert distance(read_picture(Path(__file__).parent / "files" / "turned.heic"), expected) < 4


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("kept", [0.4, 0.6, 0.9])
def test_a_cut_jpeg_is_refused_though_it_has_an_end_marker(picture, progressive, kept):
    data = encode(Image.fromarray(picture), "JPEG", progressive=progressive)
    with pytest.raises(InputError, match="truncated"):
        read_picture(data[: int(len(data) * kept)] + b"\xff\xd9")


@pytest.mark.parametrize(
    "untidy",
    [
        lambda data: data[:20] + bytes(2) + data[20:],
        lambda data: data[:-2] + bytes(40) + data[-2:],
        lambda data: data + b"the video of a motion photo",
    ],
)
def test_stray_bytes_in_a_jpeg_change_nothing(picture, untidy):
    data = encode(Image.fromarray(picture), "JPEG")
    assert distance(read_picture(untidy(data)), read_picture(data)) == 0


@given(
    width=st.integers(1, 320),
    height=st.integers(1, 200),
    enough=st.integers(10, 200),
    subsampling=st.integers(0, 2),
)
def test_a_jpeg_decodes_as_pillow_decodes_it(portrait, width, height, enough, subsampling):
    data = encode(Image.fromarray(portrait[:height, :width]), "JPEG", subsampling=subsampling)
    ours, theirs = load_picture(data, enough=enough).rgb, Image.open(io.BytesIO(data))
    ratio = max(max(width, height) // enough, 1)
    theirs.draft(None, (max(width // ratio, 1), max(height // ratio, 1)))
    assert distance(ours, np.asarray(theirs)) == 0


@pytest.mark.parametrize("kept", [0.05, 0.3, 0.6, 0.9])
def test_a_truncated_heic_or_avif_is_called_a_picture(toy_model, picture, kept):
    heic = (Path(__file__).parent / "files" / "turned.heic").read_bytes()
    for data in (heic, encode(Image.fromarray(picture), "AVIF", speed=10)):
        with pytest.raises(InputError, match="picture is truncated"):
            toy_model.check(data[: int(len(data) * kept)])


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "BMP", "TIFF", "GIF"])
def test_a_cut_picture_is_refused_though_the_host_allows_them(picture, kind, monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    data = encode(Image.fromarray(picture), kind)
    for source in (cut := data[: len(data) // 2], Image.open(io.BytesIO(cut))):
        with pytest.raises(InputError, match="truncated"):
            read_picture(source)
    with decoding(), ThreadPoolExecutor(1) as host:
        assert host.submit(lambda: Image.open(io.BytesIO(cut)).load()).result()
    assert ImageFile.LOAD_TRUNCATED_IMAGES is True


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize("exif", [b"II*\0", b"no TIFF header here"])
def test_broken_exif_is_ignored(picture, kind, exif):
    data = encode(Image.fromarray(picture), kind, dpi=(72, 72), exif=b"Exif\0\0" + exif)
    assert distance(read_picture(data), picture) < 4


def test_an_avif_may_list_its_alpha_plane_in_a_second_table(picture):
    alpha = np.zeros_like(picture[..., 0])
    alpha[:96] = 255
    data = bytearray(encode(Image.fromarray(np.dstack([picture, alpha])), "AVIF", speed=10))
    expected, at = read_picture(data), data.index(b"ipma")
    first = 3 + data[at + 14]  # An item's entry: its number, a count, and that many properties.
    (size,) = struct.unpack_from(">I", data, at - 4)
    entries = data[at + 12 : at + 12 + first], data[at + 12 + first : at - 4 + size]
    data[at - 4 : at - 4 + size] = b"".join(
        struct.pack(">I4sII", 16 + len(entry), b"ipma", 0, 1) + entry for entry in entries
    )
    items = data.index(b"iloc") + 12
    for grown in (data.index(b"meta") - 4, data.index(b"iprp") - 4, items + 6, items + 20):
        struct.pack_into(">I", data, grown, struct.unpack_from(">I", data, grown)[0] + 16)
    assert distance(read_picture(data), expected) == 0
    assert expected[110:].min() == 255


def test_a_heic_is_not_judged_by_its_thumbnail(picture):
    data = encode(Image.fromarray(picture), "HEIF", thumbnails=[160])
    assert load_picture(data, enough=80).rgb.shape == picture.shape


def test_an_hdr_heic_keeps_its_colours():
    coding = {"transfer_characteristics": 18, "color_primaries": 9, "matrix_coefficients": 9}
    data = encode(Image.new("RGB", (64, 64), in_hlg(SKIN)), "HEIF", **coding)
    assert read_picture(data)[32, 32].tolist() == pytest.approx(SKIN, abs=8)
