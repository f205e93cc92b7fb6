"""YuNet, the alternative locator for crowds and small faces."""

import threading
from functools import cached_property
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
from msgspec import Meta

from facepad.faces.face import Face
from facepad.media.resize import shrink_to
from facepad.runtime.arrays import Pixels
from facepad.runtime.errors import ModelFileError
from facepad.runtime.extras import require
from facepad.runtime.network import Network
from facepad.runtime.part import Part

HUB_REPOSITORY = "opencv/face_detection_yunet"
HUB_FILE = "face_detection_yunet_2023mar.onnx"
_ERRORS_ONLY = 2


class YuNet(Part, frozen=True, tag="yunet"):
    network: Network
    long_side: Annotated[int, Meta(ge=32, le=4096)] = 640
    threshold: Annotated[float, Meta(gt=0, lt=1)] = 0.7

    @cached_property
    def _local(self) -> threading.local:
        """OpenCV's detector keeps state between calls, so each thread has its own."""
        self.network.open()  # Unlike OpenCV, this refuses a graph that names other files.
        return threading.local()

    def _detector(self) -> cv2.FaceDetectorYN:
        weights, no_config = np.frombuffer(self.network.onnx, np.uint8), np.empty(0, np.uint8)
        cv2.utils.logging.setLogLevel(_ERRORS_ONLY)  # OpenCV 5 warns of its own default target.
        return cv2.FaceDetectorYN.create("onnx", weights, no_config, (320, 320), self.threshold)

    def __call__(self, image_rgb: Pixels) -> list[Face]:
        small = shrink_to(image_rgb, self.long_side)
        try:
            if not hasattr(self._local, "detector"):
                self._local.detector = self._detector()
            self._local.detector.setInputSize(small.shape[1::-1])
            rows = self._local.detector.detect(cv2.cvtColor(small, cv2.COLOR_RGB2BGR))[1]
        except cv2.error as error:
            raise ModelFileError(f"the locator's file is not a YuNet model: {error}") from error
        faces = []
        for row in () if rows is None else rows:
            points = row[:14].reshape(7, 2) * (image_rgb.shape[1] / small.shape[1])
            (x, y), (width, height) = points[:2].round().astype(int).tolist()
            faces.append(Face((x, y, x + width, y + height), points[2:], float(row[14])))
        return faces


def load_yunet(source: str | Path) -> YuNet:
    """Read YuNet from an ONNX file, or download it if `source` is "yunet"."""
    try:
        return YuNet(Network(Path(_download() if source == "yunet" else source).read_bytes()))
    except OSError as error:
        raise ModelFileError(f"cannot read the locator {source}: {error.strerror}") from error


def _download() -> str:
    require("hub")
    from huggingface_hub import hf_hub_download

    try:
        return hf_hub_download(HUB_REPOSITORY, HUB_FILE)
    except Exception as error:  # The hub client's errors share no other base class.
        raise ModelFileError(
            f"YuNet could not be downloaded from Hugging Face ({type(error).__name__}); "
            f"get {HUB_FILE} from {HUB_REPOSITORY} and name the file instead"
        ) from error
