"""Says which of a table's files were passed over, and warns of those that look like data."""

import functools
import itertools

from ..._archive import Choice, Walk, doubts
from ..._archive.memo import Memo
from ..._errors import Cancelled, DriverError
from ..._storage import FileInfo
from ..base import SourceContext
from .entries_census import Census
from .entries_files import CSV, JSON

_looks_like_data: Memo[bool] = Memo()


def is_usual(choice: Choice) -> bool:
    """Whoever chooses by name needs no warning of what is left."""
    return choice.is_by_suffix and choice.suffixes in (CSV.suffixes, JSON.suffixes)


def mention_passed_over(census: Census, context: SourceContext) -> None:
    for file in census.passed_over:
        context.monitor.mention("passed_over", file.path)
    doubtful = (file for file in census.passed_over if file.size and doubts.may_be_data(file.path))
    for file in (
        itertools.islice(doubtful, doubts.MAX_LOOKED_INTO) if is_usual(census.choice) else ()
    ):
        if _looks_like_data.get(file, functools.partial(_starts_like_rows, file, context)):
            context.monitor.mention("warnings", doubts.passed_over_warning(file.path))


def _starts_like_rows(file: FileInfo, context: SourceContext) -> bool:
    walk = Walk(context.storage, file, monitor=context.monitor)
    try:
        with walk.blaming(None):
            return doubts.starts_like_rows(walk.stored())
    except Cancelled:
        raise
    except DriverError:
        return False
