import numpy as np
import pytest
from heads import head

from facepad.temporal.fades import Fades


def fades(camera, rate):
    watcher = Fades()
    return any(watcher.update(camera(at / rate), at / rate) for at in range(4 * rate))


@pytest.mark.parametrize("rate", [5, 12])
@pytest.mark.parametrize("seconds", [0.6, 1, 3])
def test_a_fade_is_found(portrait, rate, seconds):
    def camera(time):
        share = min(max(time - 0.5, 0) / seconds, 1)
        return ((1 - share) * portrait + share * portrait[::-1]).astype(np.uint8)

    assert fades(camera, rate)


@pytest.mark.parametrize("rate", [5, 12])
def test_movement_exposure_and_a_cut_are_no_fades(portrait, rate):
    assert not fades(lambda time: portrait, rate)
    assert not fades(lambda time: np.roll(portrait, round(40 * time), axis=1), rate)
    assert not fades(lambda time: (portrait * max(1 - time / 3, 0)).astype(np.uint8), rate)
    assert not fades(lambda time: head(40 * np.sin(2 * time), time, other=time > 2), rate)
