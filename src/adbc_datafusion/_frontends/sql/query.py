"""A SQL query."""

import contextlib
import functools
import itertools
import re
from collections.abc import Mapping
from typing import ClassVar

import pyarrow as pa

from ..._catalog import TableName
from ..._engine.clock import may_read_clock
from ..._engine.lifted_columns import clashing_name
from ..._engine.session import Frame
from ..._engine.sql import referenced_names, with_names
from ..._errors import InvalidArgument, NotSupported
from ..query import Paths, Query, Scope
from . import passes
from .advice import advised
from .brackets import Group, nest
from .complexity import check_complexity
from .context import Context
from .dialect.same_names import own_names
from .lexer import Token, render, tokenize
from .parameters import number_parameters

_DESCRIBE = ("DESCRIBE", "DESC")
_MAY_NAME_TABLES = frozenset(("FROM", "TABLE", *_DESCRIBE))
_WILDCARDS = frozenset((before, "*") for before in ("SELECT", "DISTINCT", "ALL", ",", "."))
_PREVIEW = re.compile(r"(SELECT (?!DISTINCT)[^()]* )?FROM \w+( \. \w+)*( \(\))?( AS)?( \w+)? LIMIT")


class SqlQuery(Query):
    format: ClassVar[str] = "sql"

    def __init__(
        self, sql: str | bytes, given: Mapping[str, pa.Table] | None = None, is_insert: bool = False
    ) -> None:
        """Commands pass `given`, tables of their own that go before the catalog's."""
        self._given = {TableName(None, None, name): rows for name, rows in (given or {}).items()}
        self._is_insert = is_insert
        try:
            self.payload = sql.encode() if isinstance(sql, str) else sql
            tokens = single_statement(tokenize(self.payload.decode()))
        except UnicodeError:
            raise InvalidArgument("the SQL text is not valid UTF-8") from None
        tokens, self.parameter_names = number_parameters(tokens)
        tree = nest(tokens)
        self.explain = _take_explain(tree)
        self.preview_rows = _preview_rows(tree)
        passes.run(passes.ON_READING, tree)
        self.depth = check_complexity(tree).plan_depth
        self._tokens = list(tree.tokens())
        keywords = [token.keyword for token in self._tokens]
        self.selects_all = not _WILDCARDS.isdisjoint(itertools.pairwise(keywords))
        self._strings = {token.value for token in self._tokens if token.kind == "string"}
        self._names: list[TableName] | None = None if _names_table(self._tokens) else []

    def plan(self, scope: Scope) -> Frame:
        if may_read_clock(self.payload):
            scope.pin_clock()
        tree, context = nest(self._tokens), Context(scope)
        passes.run(passes.BEFORE_TABLES, tree, context)
        self._open_tables(tree, context)
        # It holds no frame: the engine holds the monitor, in a cycle that would never be freed.
        described = [(table.schema, table.text_reasons) for table in context.tables.values()]
        scope.session.monitor.advisers.append(functools.partial(advised, self.payload, described))
        passes.run(passes.WITH_TABLES, tree, context)
        text = render(tree.tokens())
        frame = context.draft = context.plan_text(text, self._is_insert)
        if context.refusal:
            raise context.refusal
        if self._tokens[0].keyword in _DESCRIBE:
            return _described(frame, context)
        names = self._result_names(context)
        context.printed = frame.logical_plan().display_indent()
        if "Subquery:" in context.printed or "Unnest:" in context.printed:
            passes.run(passes.WITH_DRAFT, tree, context)
            if (mended := render(tree.tokens())) != text:
                frame = context.plan_text(mended, self._is_insert)
            _refuse_clashing_names(frame)
        return with_names(frame, names)

    def _open_tables(self, tree: Group, context: Context) -> None:
        scope, tables = context.scope, context.tables
        if self._names is None:
            self._names = referenced_names(render(tree.tokens()), scope.settings)
        for name, rows in self._given.items():
            tables[name] = scope.local(name.table, rows)
        for name in self._names:
            paths: Paths = "any" if name.table in self._strings else "evident"
            # DataFusion says so when a name is not found.
            if name not in tables and (relation := scope.named(name, True, paths)):
                tables[name] = relation
                if name.table in self._strings:
                    context.paths[name.table] = name.table

    def _result_names(self, context: Context) -> list[str]:
        frame = context.draft
        assert frame is not None
        if context.text_for_names:
            with contextlib.suppress(InvalidArgument, NotSupported):
                frame = context.plan_text(context.text_for_names, self._is_insert)
        names = own_names(frame)
        # `sum(logs/*.tar.gz.size)` is just `sum(size)`. A URL may also hold a secret.
        for path in context.paths:
            for place, name in enumerate(names):
                short = name.replace(f"{path}.", "")
                if "(" in name and short and short not in names:
                    names[place] = short
        return names


def _names_table(tokens: list[Token]) -> bool:
    return any(token.keyword in _MAY_NAME_TABLES for token in tokens)


def _preview_rows(statement: Group) -> int | None:
    """The limit of `SELECT columns FROM table LIMIT n`. Only the table may be a call."""
    shape = " ".join(
        ("(query)" if item.is_query else "()") if isinstance(item, Group) else item.keyword or "x"
        for item in statement.items[:-1]
    )
    last = statement.items[-1]
    is_count = isinstance(last, Token) and last.text.isdecimal() and len(last.text) < 10
    return int(last.text) if is_count and _PREVIEW.fullmatch(shape) else None  # type: ignore[union-attr]


def _take_explain(statement: Group) -> str:
    """Takes EXPLAIN and its options away from the front, and gives them."""
    items, end = statement.items, 1
    if items[0].keyword != "EXPLAIN":
        return ""
    while end < len(items):
        item, before = items[end], items[end - 1].keyword
        is_list = before == "EXPLAIN" and isinstance(item, Group) and not item.is_query
        if not (is_list or item.keyword in ("ANALYZE", "VERBOSE", "FORMAT") or before == "FORMAT"):
            statement.items = items[end:]
            return render(Group(items=items[:end]).tokens())
        end += 1
    return ""


def _described(frame: Frame, context: Context) -> Frame:
    """The engine answers DESCRIBE from the schema, and reads no stand-in."""
    scope = context.scope
    return scope.local("DESCRIBE", scope.variants.named_in(frame.to_arrow_table())).frame()


def _refuse_clashing_names(frame: Frame) -> None:
    if name := clashing_name(frame.logical_plan().display_indent()):
        raise NotSupported(
            "DataFusion gives wrong rows for a correlated subquery that uses the column "
            f"{name!r} of two of its tables; rename one in a subquery, or write a join"
        )


def single_statement(tokens: list[Token]) -> list[Token]:
    """The tokens without the semicolons at their end."""
    while tokens and tokens[-1].keyword == ";":
        tokens.pop()
    if not tokens:
        raise InvalidArgument("the SQL text is empty")
    if any(token.keyword == ";" for token in tokens):
        raise InvalidArgument("the SQL text holds several statements; execute one at a time")
    return tokens
