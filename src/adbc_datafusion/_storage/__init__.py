"""List, stat and open files, locally and in object stores, within the allowed locations."""

from .files import FileInfo, Folder, HalfPublished, Listing
from .locations import is_url, redact
from .names import PENDING, PUBLISHING, is_hidden
from .settings import SETTINGS
from .storage import Storage

__all__ = [
    "PENDING",
    "PUBLISHING",
    "SETTINGS",
    "FileInfo",
    "Folder",
    "HalfPublished",
    "Listing",
    "Storage",
    "is_hidden",
    "is_url",
    "redact",
]
