"""Recognising a data set's layout, and the checks that every layout shares."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from facepad.datasets import casia, celeba, folders, lcc, manifest, msu, nuaa, oulu, replay
from facepad.datasets.audit import audit
from facepad.datasets.names import LABEL_HINT, some
from facepad.datasets.sample import UNNAMED_SPECIES, Dataset, Sample
from facepad.datasets.tree import subfolders
from facepad.media.discovery import is_video
from facepad.runtime.errors import DataError


@dataclass(frozen=True)
class Layout:
    """`read` takes the path and a protocol, which is empty for the layout's default."""

    recognises: Callable[[Path], bool]
    read: Callable[[Path, str], Dataset]
    protocols: tuple[str, ...] = ()


# The first match wins: Idiap's folders would pass for a user's own.
LAYOUTS = {
    "manifest": Layout(manifest.recognises, manifest.read),
    "replay-attack": Layout(replay.recognises, replay.read, replay.PROTOCOLS),
    "print-attack": Layout(replay.recognises_print, replay.read_print),
    "casia-fasd": Layout(casia.recognises, casia.read, casia.PROTOCOLS),
    "msu-mfsd": Layout(msu.recognises, msu.read),
    "oulu-npu": Layout(oulu.recognises, oulu.read, oulu.PROTOCOLS),
    "celeba-spoof": Layout(celeba.recognises, celeba.read, celeba.PROTOCOLS),
    "lcc-fasd": Layout(lcc.recognises, lcc.read),
    "folders": Layout(folders.recognises, folders.read),
    "nuaa": Layout(nuaa.recognises, nuaa.read, nuaa.PROTOCOLS),
}


def read_dataset(
    path: str | PathLike[str], layout: str | None = None, protocol: str | None = None
) -> Dataset:
    """Read a folder or a manifest, with duplicates and overlapping subjects in the notes.

    Every attack comes back with a species, and every video with a clip.
    """
    path = Path(path)
    try:
        layout = _layout_of(path, layout)
        protocols = LAYOUTS[layout].protocols
        if protocol and protocol not in protocols:
            choices = f"choose from {', '.join(protocols)}" if protocols else "it has none"
            raise DataError(f"the {layout} layout has no protocol {protocol!r}; {choices}")
        found = LAYOUTS[layout].read(path, protocol or "")
        dataset = replace(
            found,
            name=f"{found.name}-{protocol}" if protocol else found.name,
            samples=[_completed(sample, found) for sample in found.samples],
        )
        _require_both_classes(dataset, path)
        return replace(dataset, notes=[*dataset.notes, *audit(dataset)])
    except OSError as error:
        raise DataError(f"cannot read {error.filename or path}: {error.strerror}") from None


def _layout_of(path: Path, named: str | None) -> str:
    path.stat()
    if named and named not in LAYOUTS:
        raise DataError(f"unknown layout {named!r}; choose from {', '.join(sorted(LAYOUTS))}")
    if name := named or next((n for n, layout in LAYOUTS.items() if layout.recognises(path)), None):
        return name
    held = some(entry.name for entry in [*subfolders(path), *sorted(path.glob("*.csv"))])
    raise DataError(
        f"{path} has no layout that facepad knows (it holds {held or 'no folders'}). "
        f"Name a CSV manifest, or sort the files into class folders: {LABEL_HINT}"
    )


def _completed(sample: Sample, dataset: Dataset) -> Sample:
    if sample.label == "attack" and not sample.species:
        sample = replace(sample, species=UNNAMED_SPECIES)
    if not sample.clip and is_video(sample.path):
        sample = replace(sample, clip=dataset.key(sample))
    return sample


def _require_both_classes(dataset: Dataset, path: Path) -> None:
    present = {(sample.split, sample.label) for sample in dataset.samples}
    for split in sorted({split for split, _ in present}) or [""]:
        for label in ("bona_fide", "attack"):
            if (split, label) not in present:
                where = f"the {split} split of {path}" if split else path
                raise DataError(f"{where} has no {label} files; both classes are needed")
