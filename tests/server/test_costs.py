"""The memory that a file is said to need, against what decoding it really takes."""

import io
import json
import os
import subprocess
import sys

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms
from scripted import video

pillow_heif.register_heif_opener()

PROGRAM = """
import json, pathlib, re, sys
from facepad.media.pictures import load_picture
from facepad.media.video import sample_frames
from facepad.server import heap
from facepad.server.costs import picture_cost, video_cost
from facepad.server.settings import Settings

def peak():
    return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])

found = {}
for path in pathlib.Path(sys.argv[1]).iterdir():
    content = path.read_bytes()
    cost = picture_cost(content, Settings(), 500) or video_cost(content, Settings())
    heap.release()
    pathlib.Path("/proc/self/clear_refs").write_text("5")
    before = peak()
    if cost.clip_limits:
        sum(1 for _ in sample_frames(content))
    else:
        load_picture(content, enough=500)
    found[path.name] = peak() - before, cost.memory + cost.extra_memory
print(json.dumps(found))
"""
SIZE = (2000, 1500)
OVERHEAD = 4 * 10**6  # A decoder's code and tables, which do not grow with the picture.


def files():
    turned = Image.Exif()
    turned[0x0112] = 6
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = srgb.replace("sRGB".encode("utf-16-be"), "wide".encode("utf-16-be"))
    worst = {"exif": turned.tobytes(), "icc_profile": profile}
    x265 = {"enc_params": {"preset": "ultrafast"}}
    more = {
        "save_all": True,
        "append_images": [Image.new("RGBA", SIZE, (9, 9, n, 99)) for n in (1, 99)],
    }
    cases = [
        ("JPEG", "RGB", {}),
        ("JPEG", "RGB", {"progressive": True, "subsampling": 0}),
        ("JPEG", "CMYK", {"progressive": True}),
        ("PNG", "RGB", {}),
        ("PNG", "RGBA", worst),
        ("PNG", "I;16", {}),
        ("PNG", "RGBA", more),
        ("GIF", "RGBA", more),
        ("BMP", "RGB", {}),
        ("TIFF", "CMYK", {"compression": "tiff_deflate", "strip_size": 2**30}),
        ("WEBP", "RGB", {"method": 0}),
        ("WEBP", "RGBA", {"method": 0, "lossless": True} | worst),
        ("WEBP", "RGBA", {"method": 0} | more),
        ("AVIF", "RGB", {"speed": 10, "subsampling": "4:4:4"}),
        ("HEIF", "RGB", x265 | worst),
        ("HEIF", "RGB", x265 | {"transfer_characteristics": 18, "color_primaries": 9}),
    ]
    for number, (kind, mode, options) in enumerate(cases):
        Image.new(mode, SIZE, 99).save(file := io.BytesIO(), kind, **options)
        yield f"{number}-{mode.replace(';', '')}.{kind}", file.getvalue()

    def many_references(stream):
        stream.codec_context.options = {"preset": "ultrafast", "refs": "16"}

    yield "clip.mp4", video([np.zeros((720, 1280, 3), np.uint8)] * 24, prepare=many_references)


@pytest.mark.skipif(not os.access("/proc/self/clear_refs", os.W_OK), reason="it needs Linux")
def test_no_format_takes_more_memory_than_its_cost(tmp_path):
    for name, content in files():
        (tmp_path / name).write_bytes(content)
    command = [sys.executable, "-c", PROGRAM, tmp_path]
    unpooled = os.environ | {"MALLOC_MMAP_THRESHOLD_": "65536"}  # No file reuses another's memory.
    found = json.loads(subprocess.check_output(command, env=unpooled))
    assert len(found) == 17
    assert {name: pair for name, pair in found.items() if pair[0] > pair[1] + OVERHEAD} == {}
