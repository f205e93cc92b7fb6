"""The work that a request causes: the library's own checks, under the service's limits."""

from dataclasses import dataclass, replace
from functools import partial

from facepad.faces.finding import parse_box
from facepad.model.pipeline import Model
from facepad.model.results import ClipResult, Result
from facepad.runtime.errors import InputError
from facepad.runtime.watching import WatchedBytes
from facepad.server.budget import claim
from facepad.server.costs import Cost, picture_cost, video_cost
from facepad.server.previews import Preview, clip_preview, picture_preview
from facepad.server.settings import Settings
from facepad.server.uploads import Upload
from facepad.temporal.stream import Stream


@dataclass(frozen=True)
class Checked:
    result: Result
    preview: Preview | None

    @property
    def body(self) -> object:
        return self.result.to_dict() | {"preview": self.preview} if self.preview else self.result


def check_upload(model: Model, upload: Upload, settings: Settings) -> Checked:
    content, options = upload.content, upload.options
    box = parse_box(options.box) if options.box else None
    picture = picture_cost(content, settings, enough := None if box else model.enough_pixels)
    claim(cost := picture or video_cost(content, settings))
    limits = cost.clip_limits
    check = partial(model.check_video, limits=limits) if limits else model.check
    source = WatchedBytes(content) if picture else content  # PyAV prints what a read raises.
    result = check(source, box_xyxy=box, faces=options.faces, strictness=options.strictness)
    preview = None
    if options.preview and limits and isinstance(result, ClipResult):
        preview = clip_preview(content, result, limits)
    elif options.preview:
        preview = picture_preview(content, enough)
    return Checked(replace(result, source=upload.name), preview)


def check_frame(stream: Stream, content: bytes | None, settings: Settings) -> Result:
    content, cost = still_cost(content, settings)
    claim(cost)
    return stream.update(WatchedBytes(content))


def still_cost(content: bytes | None, settings: Settings) -> tuple[bytes, Cost]:
    """A WebSocket's message, if it is a frame, and what judging it will take."""
    cost = picture_cost(content, settings, None) if content else None
    if not content or not cost or cost.clip_limits:
        raise InputError("send each frame as one binary message that holds a still picture")
    return content, cost
