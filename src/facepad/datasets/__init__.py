"""Labelled pictures and videos, read from a user's folders, a manifest or a public data set."""

from facepad.datasets.layouts import LAYOUTS, read_dataset
from facepad.datasets.sample import Dataset, Label, Sample, Split
from facepad.datasets.splitting import with_dev_split

__all__ = ["LAYOUTS", "Dataset", "Label", "Sample", "Split", "read_dataset", "with_dev_split"]
