"""The base of everything that a model file stores."""

from dataclasses import dataclass, field

import msgspec


class Part(
    msgspec.Struct, frozen=True, dict=True, eq=False, tag_field="kind", forbid_unknown_fields=True
):
    """One stage of a pipeline, as plain data. Subclasses name themselves with `tag="..."`.

    A field may be a JSON value, another part, an `np.ndarray`, a `Network` or a `Blob`.
    Tags and field names are the file format: renaming one needs a migration.
    """


@dataclass(frozen=True)
class Blob:
    """Opaque bytes, stored as their own member of a model file."""

    data: bytes = field(repr=False)
