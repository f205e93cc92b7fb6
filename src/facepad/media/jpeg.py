"""JPEGs read and written so that missing data is always an error."""

import os
from pathlib import Path

import numpy as np
import simplejpeg
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from facepad.media.colour import rgb_to_srgb
from facepad.runtime.arrays import Pixels
from facepad.runtime.files import USUAL, atomic_write

_MOST_BYTES = 2**27  # Pillow reads a longer file piece by piece.


def decode_jpeg(image: Image.Image) -> Pixels | None:
    """The sRGB pixels of an unloaded JPEG at its draft size, or None to leave it to Pillow.

    They equal Pillow's. But Pillow copies them twice, and fills in a picture that was cut short
    and then closed with an end marker.
    """
    if not (isinstance(image, JpegImageFile) and image.mode == "RGB" and image.tile and image.fp):
        return None
    if image.fp.seek(0, os.SEEK_END) > _MOST_BYTES:
        return None
    image.fp.seek(image.tile[0].offset)
    width, height = image.size
    try:
        rgb = simplejpeg.decode_jpeg(image.fp.read(), min_width=width, min_height=height)
    except ValueError as error:
        if "premature end of data" in str(error):
            raise
        return None  # Such as stray bytes between segments, which some cameras write.
    if rgb.shape[:2] != (height, width):  # A thin picture has one size at several scales.
        return None
    return rgb_to_srgb(rgb, image.info.get("icc_profile"))


def write_jpeg(path: Path, image_rgb: Pixels, quality: int, mode: int = USUAL) -> None:
    """Write atomically, with full colour resolution. Pillow's writer overlooks a full disk."""
    with atomic_write(path, mode) as file:
        file.write(simplejpeg.encode_jpeg(np.ascontiguousarray(image_rgb), quality))
