"""The base of everything that a model file stores."""

import msgspec


class Part(
    msgspec.Struct, frozen=True, dict=True, eq=False, tag_field="kind", forbid_unknown_fields=True
):
    """One stage of a pipeline, as plain data. Subclasses name themselves with `tag="..."`.

    A field may be a JSON value, another part, an `np.ndarray` or a `Network`.
    A model file finds a part by its tag, among those that have been imported.
    Tags and field names are the file format: renaming one needs a migration.
    """
