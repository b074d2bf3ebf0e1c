"""Dates that are written as the engine does not expect, and that it would misread silently."""

import re
from dataclasses import replace

import pyarrow as pa
from pyarrow import types

from .._engine.plan.base import Expr, children
from .._engine.plan.forms import COMPARISONS, barrier, cast, names_in
from .._engine.plan.nodes import Between, Binary, Cast, Column, Function, InList
from .._engine.plan.values import value_of
from .._errors import InvalidArgument
from .._schemas import plain_type
from .base import Site, rule

_PARSERS = re.compile(r"to_(date|unixtime|timestamp(_\w+)?)")
_FOREIGN_FIELDS = {
    "YYYY": "%Y",
    "YY": "%y",
    "MONTH": "%B",
    "MMMM": "%B",
    "MMM": "%b",
    "MON": "%b",
    "MM": "%m",
    "DDD": "%j",
    "DD": "%d",
    "DAY": "%A",
    "DY": "%a",
    "IW": "%V",
    "Q": "%q",
    "HH24": "%H",
    "HH12": "%I",
    "HH": "%H",
    "MI": "%M",
    "SS": "%S",
}
_FOREIGN_FIELD = re.compile("|".join(_FOREIGN_FIELDS), re.IGNORECASE)


@rule(Binary, Between, InList)
def integers_beside_dates(node: Binary | Between | InList, site: Site) -> None:
    """The engine takes 20240101 for that many days since 1970.

    Front ends double each cast to a date that is written out, so a single one is the engine's.
    """
    if isinstance(node, Binary) and node.operator not in COMPARISONS:
        return
    for operand in children(site.node):
        if isinstance(operand, Column):  # the result of a subquery under IN
            operand = site.columns.definitions.get(operand.name, operand)
        if not (isinstance(operand, Cast) and types.is_date(site.type(operand))):
            continue
        if types.is_integer(plain_type(site.type(operand.operand))):
            raise InvalidArgument(
                "an integer is compared with a date; write to_date(x, '%Y%m%d') for one such "
                "as 20240101, or x::date for a number of days since 1970"
            )


@rule(Function)
def integers_with_formats(node: Function, site: Site) -> Expr | None:
    """The engine ignores the format for a number."""
    if len(node.arguments) < 2 or not _PARSERS.fullmatch(node.name):
        return None
    value, *formats = node.arguments
    kind = plain_type(site.type(value))
    if types.is_floating(kind) or types.is_decimal(kind):
        raise InvalidArgument(
            f"{node.name} takes a format only for text and integers; cast the value to bigint, "
            "or leave the format out"
        )
    if not types.is_integer(kind):
        return None
    return replace(node, arguments=[cast(value, pa.string()), *formats])


@rule(Function)
def foreign_patterns(node: Function, site: Site) -> None:
    """The engine gives a pattern of PostgreSQL or Java back as it is."""
    pattern = value_of(node.arguments[1]) if node.name == "to_char" else None
    if isinstance(pattern, str) and "%" not in pattern and re.search("[A-Za-z]", pattern):
        meant = _FOREIGN_FIELD.sub(_strftime_field, pattern)
        advice = repr(meant if "%" in meant else "%Y-%m-%d")
        raise InvalidArgument(f"{pattern!r} is no pattern of strftime; write one such as {advice}")


def _strftime_field(found: re.Match[str]) -> str:
    is_minutes = found[0].lower() == "mm" and found.string[: found.start()].endswith(":")
    return "%M" if is_minutes else _FOREIGN_FIELDS[found[0].upper()]


@rule(Function, issue=24632)
def parsed_timestamps(node: Function, site: Site) -> Expr | None:
    """For a column of text, the engine declares a time zone and then gives values without one."""
    if not node.name.startswith("to_timestamp") or not names_in(node):
        return None
    if not types.is_string(plain_type(site.type(node.arguments[0]))):
        return None
    return cast(barrier(cast(node, pa.int64())), site.type(node))
