"""SQL that DataFusion accepts, and then answers as if something else had been written."""

import itertools
import math
import re

from ...._engine.correlation import check_correlation
from ...._engine.unnested_keys import check_unnested_keys
from ...._errors import NotSupported
from ..brackets import Group, Item
from ..context import Context
from ..long_lists import operator_keywords
from ..operands import with_names_marked

_BEFORE_NAMES = ("AS", ".", ",", "WITH", "FROM", "JOIN", "SELECT", "DISTINCT")
_SAMPLING_METHODS = ("BERNOULLI", "SYSTEM", "ROW", "BLOCK")
_AFTER_KEYS = ("HAVING", "WINDOW", "QUALIFY", "ORDER", "LIMIT", "SELECT")


def refuse_misread_syntax(statement: Group) -> None:
    tokens = list(statement.tokens())
    for index, (before, token, after) in enumerate(
        zip(tokens, tokens[1:], tokens[2:], strict=False)
    ):
        if (token.keyword, after.keyword) == ("SIMILAR", "TO"):
            raise NotSupported("SIMILAR TO is not supported; write LIKE, or ~ with ^ and $")
        if token.keyword not in ("TABLESAMPLE", "SAMPLE") or before.keyword in _BEFORE_NAMES:
            continue
        sizes = tokens[index + 3 : index + 4] if after.keyword == "(" else [after]
        has_size = any(size.kind in ("number", "parameter") for size in sizes)
        is_bracketed = after.keyword == "(" and token.keyword == "TABLESAMPLE"
        if has_size or is_bracketed or after.keyword in _SAMPLING_METHODS:
            raise NotSupported(f"{token.keyword} is not supported; write WHERE random() < 0.01")


def refuse_misread_calls(group: Group) -> None:
    keywords = ["", *(item.keyword for item in group.items)]
    for index, (name, item) in enumerate(zip(keywords, group.items, strict=False)):
        if not isinstance(item, Group):
            continue
        words = [inner.keyword for inner in item.items]
        if name == "COUNT" and ("ORDER", "BY") in itertools.pairwise(words):
            raise NotSupported("count cannot have an ORDER BY; leave it out")
        if name.startswith("REGR_") and words[:1] == ["DISTINCT"]:
            raise NotSupported(f"{name.lower()} cannot have DISTINCT; put that in a subquery")
        ignores_nulls = ["IGNORE", "NULLS"] in (words[-2:], keywords[index + 2 : index + 4])
        if name in ("LEAD", "LAG") and ignores_nulls and _looks_far_ahead(name, item):
            raise NotSupported(
                "IGNORE NULLS can look only one row ahead; write lag, with the order reversed"
            )


def _looks_far_ahead(name: str, arguments: Group) -> bool:
    offset = [item for argument in arguments.split_at_commas()[1:2] for item in argument]
    tokens = Group(None, offset).tokens()
    text = "".join(t.text for t in tokens if t.keyword not in ("(", ")", "IGNORE", "NULLS"))
    if re.fullmatch(r"[-+]?\d{1,20}", text):
        return (int(text) if name == "LEAD" else -int(text)) > 1
    return "-" in text if name == "LAG" else bool(text)


def refuse_correlations(statement: Group, context: Context) -> None:
    check_correlation(context.printed)


def refuse_unnested_keys(statement: Group, context: Context) -> None:
    check_unnested_keys(context.printed, _most_group_keys(statement))


def _most_group_keys(group: Group) -> float:
    """From above."""
    most = keys = 0.0
    keywords = operator_keywords(with_names_marked(group.items))
    for before, keyword, item in zip(["", *keywords], keywords, group.items, strict=False):
        if (before, keyword) == ("GROUP", "BY"):
            keys = 1
        elif keyword in _AFTER_KEYS and before not in ("BY", ","):
            keys = 0
        elif keys and keyword == ",":
            keys += 1
        elif keys and (keyword in ("ALL", "ROLLUP", "CUBE", "SETS") or _is_tuple(before, item)):
            keys = math.inf
        most = max(most, keys, _most_group_keys(item) if isinstance(item, Group) else 0)
    return most


def _is_tuple(before: str, item: Item) -> bool:
    return before in ("BY", ",") and isinstance(item, Group)
