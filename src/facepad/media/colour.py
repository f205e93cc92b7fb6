"""Every pixel format and colour profile to 8-bit sRGB."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

from facepad.runtime.arrays import Pixels
from facepad.runtime.errors import InputError

_SPACES = {"RGB": "RGB ", "CMYK": "CMYK"}
_HDR_TRANSFERS = (16, 18)  # PQ and HLG, as ITU-T H.273 numbers them.


def to_srgb(image: Image.Image) -> Image.Image:
    """What a viewer shows. Transparent pixels turn white, so a hidden face is never judged."""
    profile = image.info.get("icc_profile")
    if is_hdr(image):
        image, profile = _tone_mapped(image, image.info["nclx_profile"]), None
    if image.mode == "F":
        raise InputError("the picture holds floats, whose range is ambiguous; save 8 or 16 bits")
    if image.mode.startswith("I"):
        levels = np.asarray(image)
        eight_bits = image.mode == "I" and levels.max() < 256
        image = Image.fromarray((levels if eight_bits else levels >> 8).astype(np.uint8))
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    if image.mode not in _SPACES:
        image = image.convert("RGB")
    if profile and (transform := _transform(profile, image.mode)):
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


def is_hdr(image: Image.Image) -> bool:
    coding = image.info.get("nclx_profile") or {}
    return coding.get("transfer_characteristics") in _HDR_TRANSFERS


def _tone_mapped(image: Image.Image, coding: dict[str, int]) -> Image.Image:
    """libheif cuts an HDR picture to eight bits and leaves its curve, so it looks grey."""
    from facepad.media.video_colour import hdr_picture_to_srgb  # PyAV is slow to import.

    rgb = np.asarray(image.convert("RGB"))
    transfer, primaries = coding["transfer_characteristics"], coding["color_primaries"]
    mapped = Image.fromarray(hdr_picture_to_srgb(rgb, transfer, primaries))
    if image.mode == "RGBA":
        mapped.putalpha(image.getchannel("A"))
    return mapped


def rgb_to_srgb(rgb: Pixels, profile: bytes | None) -> Pixels:
    """`to_srgb` for pixels that are already in an array."""
    transform = _transform(profile, "RGB") if profile else None
    return np.asarray(transform.apply(Image.fromarray(rgb))) if transform else rgb


@lru_cache(maxsize=8)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for sRGB itself, and for a broken or unfitting profile, which viewers ignore too."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if source.profile.xcolor_space != _SPACES[mode]:
            return None
        if (source.profile.profile_description or "").startswith("sRGB"):
            return None
        # Without its one-pixel cache a transform is safe to share between threads.
        return ImageCms.buildTransform(
            source, ImageCms.createProfile("sRGB"), mode, "RGB", flags=ImageCms.Flags.NOCACHE
        )
    except (OSError, ImageCms.PyCMSError):
        return None
