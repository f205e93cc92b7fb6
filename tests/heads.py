"""Drawn heads that turn, a model that reads them, and a person who follows a session's prompts."""

import math
from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw
from scripted import scripted_model

SIZE = (240, 240)
# As in `scripted`, red marks a face, green is its score and blue says that it is blurred.
SKINS = {"L": (235, 190, 110), "A": (235, 60, 110), "?": (235, 190, 170)}
YAWS = {"turn_left": 35, "face_forward": 0, "turn_right": -35, None: 0}
_FLAT = scripted_model()


def head(yaw=0, time=0, kind="L", other=False, beside=None, width=90, size=SIZE):
    """A swaying head and shoulders, or none for ".". `other` is somebody else in the same place."""
    image = Image.new("RGB", size, (20, 30, 40) if other else (100, 150, 190))
    draw = ImageDraw.Draw(image)
    if kind != ".":
        x, y = 120 + round(3 * math.sin(5 * time)), 115 + round(3 * math.cos(5 * time))
        draw.ellipse((x - 95, y + 58, x + 95, y + 220), (100, 200, 220) if other else (30, 50, 90))
        _face(draw, x, y, width, yaw, kind)
    if beside:
        _face(draw, size[0] - 36, 45, 62, 0, beside)
    return np.array(image)


def _face(draw, x, y, width, yaw, kind):
    def dot(across, down, radius, colour):
        draw.circle((x + across * width, y + down * width), radius * width, colour)

    draw.ellipse((x - width / 2, y - 0.6 * width, x + width / 2, y + 0.6 * width), SKINS[kind])
    dot(-0.2, -0.17, 0.05, (40, 30, 30))
    dot(0.2, -0.17, 0.05, (40, 30, 30))
    dot(0.2 * math.tan(math.radians(yaw)), 0.15, 0.08, (200, 130, 0))
    draw.line((x - 0.15 * width, y + 0.35 * width, x + 0.15 * width, y + 0.35 * width), 0, 3)


def _locate(image):
    faces = []
    for face in _FLAT.locator(image):
        left, top, right, bottom = face.box_xyxy
        inside = image[top:bottom, left:right]
        columns = np.nonzero((inside[..., 0] > 160) & (inside[..., 2] < 50))[1]
        nose = (columns.mean() + 0.5) / face.width - 0.5 if len(columns) else 0
        points = [(-0.2, -0.17), (0.2, -0.17), (nose, 0.15), (-0.15, 0.35), (0.15, 0.35)]
        faces.append(replace(face, landmarks=face.centre + face.width * np.array(points)))
    return faces


MODEL = scripted_model(locator=_locate)


class Person:
    """Turns toward each prompt at 100 degrees a second, `delay` seconds after it appears."""

    def __init__(self, delay=0.5, sign=1):
        self.delay, self.sign = delay, sign
        self.prompts, self.yaw, self.time = [(-math.inf, "face_forward")], 0, 0

    def __call__(self, prompt, time):
        if prompt != self.prompts[-1][1]:
            self.prompts.append((self.time, prompt))
        since, aim = next(one for one in reversed(self.prompts) if one[0] + self.delay <= time)
        reach = 100 * min(time - self.time, time - since - self.delay)
        self.yaw += min(max(self.sign * YAWS[aim] - self.yaw, -reach), reach)
        self.time = time
        return self.yaw
