"""The errors that facepad raises on purpose. Each message is written for the user to read."""


class FacepadError(Exception):
    """The base of every error that names a cause the user can act on."""


class InputError(FacepadError, ValueError):
    """A picture, video or argument cannot be used."""


class LimitError(InputError):
    """An input is past one of the limits in `facepad.runtime.limits`."""


class DataError(FacepadError, ValueError):
    """A data set, manifest or score file cannot be used."""


class ModelFileError(FacepadError, ValueError):
    """A model file is missing, damaged or from a newer release."""


class MissingExtraError(FacepadError, ImportError):
    """An optional dependency is not installed."""
