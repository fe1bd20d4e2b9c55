"""The file's formats, each as the statements that make it from the one before.

A new file runs them all, and an older one those that it lacks, in the transaction of its first
write. A later format adds its statements here, and never edits an earlier one's.
"""

CHECKSUM_INDEX = "CREATE INDEX descriptor_checksums ON descriptors (id, checksum)"

_STEPS = (
    (
        "CREATE TABLE header (settings TEXT NOT NULL, checksum INTEGER NOT NULL)",
        "CREATE TABLE samples (id INTEGER PRIMARY KEY, details TEXT NOT NULL, "
        "checksum INTEGER NOT NULL)",
        "CREATE TABLE descriptors (id INTEGER PRIMARY KEY, version TEXT NOT NULL, "
        "data BLOB NOT NULL, checksum INTEGER NOT NULL)",
        "CREATE TABLE ink (id INTEGER PRIMARY KEY, data BLOB NOT NULL, checksum INTEGER NOT NULL)",
    ),
    (
        "CREATE TABLE fitted (method TEXT NOT NULL, digest TEXT NOT NULL, data BLOB NOT NULL)",
        CHECKSUM_INDEX,
    ),
)
FORMAT_VERSION = len(_STEPS)


def migration(version: int) -> list[str]:
    """The statements that bring a file of this format, or 0 for a new one, up to date."""
    steps = [statement for step in _STEPS[version:] for statement in step]
    return [*steps, f"PRAGMA user_version = {FORMAT_VERSION}"]


def schema(version: int) -> set[str]:
    """The tables and indices of a format."""
    return {sql for step in _STEPS[:version] for sql in step if sql.startswith("CREATE")}
