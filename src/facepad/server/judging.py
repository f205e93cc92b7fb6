"""The work that a request causes: the library's own checks, under the service's limits."""

import io
from dataclasses import replace
from functools import partial

from facepad.faces.finding import parse_box
from facepad.media.video import open_still
from facepad.model.pipeline import Model
from facepad.model.results import Result
from facepad.runtime.errors import InputError, LimitError
from facepad.server.settings import Settings
from facepad.server.uploads import Upload
from facepad.temporal.stream import Stream

_JPEG_ALLOWANCE = 4  # A JPEG is decoded at a reduced size, and a phone's has 200 megapixels.


def check_upload(model: Model, upload: Upload, settings: Settings) -> Result:
    options = upload.options
    box = parse_box(options.box) if options.box else None
    is_still = _is_allowed_still(upload.content, settings)
    check = model.check if is_still else partial(model.check_video, limits=settings.clip_limits)
    result = check(upload.content, box_xyxy=box, faces=options.faces, strictness=options.strictness)
    return replace(result, source=upload.name)


def check_frame(stream: Stream, content: bytes | None, settings: Settings) -> Result:
    if not content or not _is_allowed_still(content, settings):
        raise InputError("send each frame as one binary message that holds a still picture")
    return stream.update(content)


def _is_allowed_still(content: bytes, settings: Settings) -> bool:
    """Whether this is a still picture. One with too many pixels is refused from its header."""
    if (still := open_still(io.BytesIO(content))) is None:
        return False
    most = settings.max_pixels * (_JPEG_ALLOWANCE if still.format in ("JPEG", "MPO") else 1)
    if still.width * still.height > most:
        raise LimitError(f"the picture has more than {most / 10**6:g} megapixels")
    return True
