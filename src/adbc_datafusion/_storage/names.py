"""What the name of a file or folder says about it."""

import re

PENDING = "_temporary-copy"
"""The hidden folder in which a COPY writes its files."""
PUBLISHING = "_temporary-publishing"
"""The hidden folder that holds a record for as long as a COPY moves its files into place."""

# A leading underscore alone hides nothing: `_key=1/` and `_2024.csv` are data.
_MARKER = re.compile(
    r"_(SUCCESS|FAILURE|DONE|temporary|metadata|common_metadata|spark_metadata|delta_log"
    r"|change_data|symlink_format_manifest|impala_insert_staging|_MACOSX|_pycache__|_magic"
    r"|(started|committed)_(vacuum)?[0-9]+|temporary[-_][^=]*|tmp\.[^=]*)"
)
_MARKER_SUFFIXES = ("_$folder$", "._COPYING_")
_ARCHIVE = re.compile(r"\.(zip|jar|tar|tgz|tbz2?|txz|tzst|tar\.[a-z0-9]+)\Z", re.IGNORECASE)
_WILDCARD = re.compile(r"[*?]|\[.+\]", re.DOTALL)


def is_hidden(name: str) -> bool:
    """Whether one component of a path is a tool's bookkeeping or unfinished output."""
    return (
        name.startswith(".")
        or (name.startswith("_") and _MARKER.fullmatch(name) is not None)
        or name.endswith(_MARKER_SUFFIXES)
    )


def is_archive_name(name: str) -> bool:
    return _ARCHIVE.search(name) is not None


def is_glob(name: str) -> bool:
    return _WILDCARD.search(name) is not None
