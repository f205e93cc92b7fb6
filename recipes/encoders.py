"""The three networks of a shipped model: a teacher, its student, and one for texture."""

import pickle
import zlib
from collections.abc import Sequence
from pathlib import Path

from bank import Bank, read_bank, write_bank
from distilling import taught_by, teach
from pools import scene_pools, texture_pools
from store import Store

from facepad.cli.common import track
from facepad.methods.finetune.encoder import Encoder, Settings, Trained
from facepad.methods.finetune.fitting import exported
from facepad.methods.finetune.views import Views, scene_view, texture_view
from facepad.runtime.files import atomic_write
from facepad.training.devices import pick_device
from facepad.training.loop import Run

_MOBILE = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
SETTINGS = {
    "large": Settings(steps=800, batch_size=128),
    "small": Settings(_MOBILE, 128, steps=4000, batch_size=256, rate=2e-3, frozen_stages=0),
    "texture": Settings(_MOBILE, 96, steps=2000, batch_size=256, rate=1e-3, frozen_stages=0),
}
_AT_A_TIME = 50


def make_banks(store: Store, folder: Path, count: int) -> None:
    """`count` views of scenes and as many of texture, unless they are there."""
    folder.mkdir(exist_ok=True)
    seed, batch = zlib.crc32(folder.name.encode()), min(count, _AT_A_TIME)
    for name, pools, view in (
        ("large", scene_pools(store.scenes), scene_view),
        ("texture", texture_pools(store.textures), texture_view),
    ):
        if not (path := folder / f"{name}.npy").exists():
            write_bank(Views(pools, view, SETTINGS[name].size, batch), count, seed, path)


def train_networks(banks: Sequence[Path], kept: Path) -> dict[str, Trained]:
    """The networks that the folders of `banks` give. They are trained once, and `kept`."""
    if not kept.exists():
        run = Run(pick_device("auto"), 0, kept.with_suffix(".checkpoints"), track)
        networks = train_for_scenes(banks, run) | train_for_texture(banks, run)
        with atomic_write(kept) as file:
            pickle.dump(networks, file)
    loaded: dict[str, Trained] = pickle.loads(kept.read_bytes())
    return loaded


def train_for_scenes(banks: Sequence[Path], run: Run) -> dict[str, Trained]:
    bank = read_bank([folder / "large.npy" for folder in banks], run.device)
    large = teach(bank, SETTINGS["large"], run, "teacher")
    small = teach(taught_by(large, bank), SETTINGS["small"], run, "student")
    return {"large": _exported(large, bank), "small": _exported(small, bank)}


def train_for_texture(banks: Sequence[Path], run: Run) -> dict[str, Trained]:
    bank = read_bank([folder / "texture.npy" for folder in banks], run.device)
    return {"texture": _exported(teach(bank, SETTINGS["texture"], run, "texture", False), bank)}


def _exported(encoder: Encoder, bank: Bank) -> Trained:
    size = encoder.settings.size
    return exported(encoder, bank.pixels[:8, :size, :size].contiguous().cpu().numpy())
