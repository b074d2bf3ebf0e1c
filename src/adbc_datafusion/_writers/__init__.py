"""Streams batches out as Parquet, CSV, JSON lines or Arrow, to a file or a folder."""

from .grouping import Groups, gathered, grouped
from .json_text import json_lines
from .output import OUTPUT_FORMATS, Output, choose_output
from .pending import Attempt, PendingFile, new_name, pending_folder
from .publishing import Target
from .replacing import MODES

__all__ = [
    "MODES",
    "OUTPUT_FORMATS",
    "Attempt",
    "Groups",
    "Output",
    "PendingFile",
    "Target",
    "choose_output",
    "gathered",
    "grouped",
    "json_lines",
    "new_name",
    "pending_folder",
]
