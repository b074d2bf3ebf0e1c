"""Keeps a column of local dates or numbers as text for a statement that takes it for text.

A CSV column such as 12/25/2023 or 12,5 has a type. But `replace(n, ',', '.')`, `day LIKE '12/%'`
and `day = '12/25/2023'` all mean the file's own spelling, which a cast back to text would not give.
"""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from pyarrow import types

from .._engine.plan import nodes
from .._engine.plan.base import Expr, Node, walk
from .._engine.plan.forms import COMPARISONS, MIRRORED, columns_of
from .._engine.plan.lowering import Lowered
from .._engine.plan.values import value_of
from .._engine.session import Session
from .._errors import DriverError, InvalidArgument, NotSupported
from .statement import StandIns, Statement

_Columns: TypeAlias = frozenset[tuple[str, str]]
"""Each is the key of a source, and a name in it."""

_Call: TypeAlias = nodes.Function | nodes.AggregateCall | nodes.WindowCall

_NONE: _Columns = frozenset()
_MAX_ATTEMPTS = 64
_EXTREMES = ("min", "max", "greatest", "least")
_PICKS = (
    *("coalesce", "nvl", "nvl2", "nullif", "first_value", "last_value", "nth_value", "lag", "lead"),
    *("any_value", "array_agg", "make_array", "array_element", "struct", "named_struct"),
    *("get_field", "array_distinct"),
)
_PARSERS = re.compile(r"to_(date|time|timestamp\w*|unixtime)")
# 1.500 may be the file's spelling of 1500.
_USUAL_SPELLING = re.compile(
    r"\d{4}-\d\d-\d\d([ T][\d:.]+(Z|[-+][\d:]+)?)?|\d\d:[\d:.]+"
    r"|(?!-?[1-9]\d{0,2}\.\d{3}\Z)-?\d+(\.\d+)?"
)
_AS_TEXT = (
    'the statement takes the column "{}" for text, so it is also compared and sorted as text. It '
    "holds dates or numbers, and needs no converting"
)
_AS_BOTH = (
    'the statement takes the column "{}" both for text and for dates or numbers, so its text is '
    "in the usual spelling and not in that of the file"
)


def lower_statement(statement: Statement, session: Session) -> tuple[StandIns, Lowered]:
    """This opens the statement's sources, and replaces those that must give a column as text."""
    trials = _Trials(statement, session)
    respelled = trials.respelled
    if not respelled or (trials.plan(_NONE) and not trials.uses(_NONE).taken_for_text):
        return trials.choose(_NONE)
    candidates = itertools.islice(_candidates(respelled, statement.query.payload), _MAX_ATTEMPTS)
    as_text = next((some for some in (*candidates, respelled) if trials.plan(some)), None)
    if as_text is None:
        return trials.choose(_NONE)
    for column in sorted(as_text)[:_MAX_ATTEMPTS]:
        as_text = as_text - {column} if trials.plan(as_text - {column}) else as_text
    needs_both = _NONE
    while wanted := trials.uses(as_text).taken_for_text - as_text - needs_both:
        # Text in a local spelling cannot be cast, so a statement that casts it needs the type.
        for some in (wanted, frozenset([min(wanted)])):
            if trials.plan(as_text | some) and not trials.uses(as_text | some).cast & some:
                as_text |= some
                break
        else:
            needs_both |= some
    ordered = trials.uses(as_text).ordered & as_text
    for columns, warning in ((ordered, _AS_TEXT), (needs_both, _AS_BOTH)):
        for _, name in sorted(columns):
            statement.tables.context.monitor.mention("warnings", warning.format(name))
    return trials.choose(as_text)


class _Trials:
    """The statement's plan for each choice of the columns that are text. None is made twice."""

    def __init__(self, statement: Statement, session: Session) -> None:
        self._statement, self._session = statement, session
        self._plans = {_NONE: self._lowered()}
        self._typed = dict(statement.tables.sources)
        self.respelled = frozenset(
            (key, name) for key, source in self._typed.items() for name in source.respelled
        )

    def plan(self, as_text: _Columns) -> bool:
        """Whether it can be planned so."""
        if as_text not in self._plans:
            self._retype(as_text)
            self._plans[as_text] = self._lowered()
        return not isinstance(self._plans[as_text], DriverError)

    def uses(self, as_text: _Columns) -> "_Uses":
        return _Uses(self.choose(as_text)[1], self.respelled)

    def choose(self, as_text: _Columns) -> tuple[StandIns, Lowered]:
        self._retype(as_text)
        if isinstance(found := self._plans[as_text], DriverError):
            raise found
        return found

    def _retype(self, as_text: _Columns) -> None:
        for key, source in self._typed.items():
            names = {name for own, name in as_text if own == key}
            self._statement.tables.sources[key] = source.with_text(names) if names else source

    def _lowered(self) -> tuple[StandIns, Lowered] | DriverError:
        scope = StandIns(self._statement, self._session)
        try:
            return scope, scope.lowered()
        except (InvalidArgument, NotSupported) as error:
            return error


def _candidates(respelled: _Columns, query: bytes) -> Iterator[_Columns]:
    """What to read as text so that the statement can be planned, the likeliest first."""
    text = query.lower()
    named = frozenset(column for column in respelled if column[1].encode().lower() in text)
    for count in range(len(named) // 2 + 1):
        for some in map(frozenset, itertools.combinations(sorted(named), count)):
            yield from (some, named - some)


class _Uses:
    """What a plan does with the values of some columns."""

    def __init__(self, lowered: Lowered, respelled: _Columns) -> None:
        self.taken_for_text = _NONE
        self.cast = _NONE
        self.ordered = _NONE
        self._lowered = lowered
        self._sources: dict[str, _Columns] = {}
        self._computed: dict[Node, _Columns] = {}
        children_first = list(walk(lowered.root))[::-1]
        for table in children_first:
            if isinstance(table, nodes.Table):
                for name, field in table.columns.items():
                    self._sources[name] = respelled & {(table.key, field.name)}
        # A name may be used before the walk comes to where it is defined.
        known = None
        while known != (known := dict(self._sources)):
            for node in children_first:
                self._trace(node)
        for node in children_first:
            self._judge(node)

    def _of(self, *values: Node | None) -> _Columns:
        """The columns whose values these may be."""
        return _NONE.union(
            *(
                self._sources.get(value.name, ())
                if isinstance(value, nodes.Column)
                else self._computed.get(value, ())
                for value in values
                if value is not None
            )
        )

    def _trace(self, node: Node) -> None:
        passed: Sequence[Node | None] = ()
        match node:
            case nodes.Alias(name=name, operand=operand):
                self._pass_on(name, self._of(operand))
            case nodes.Union(inputs=inputs):
                for first, *others in zip(*map(columns_of, inputs), strict=True):
                    for other in others:
                        self._pass_on(first, self._sources.get(other, _NONE))
            case nodes.Unnest(lists=lists):
                for elements in lists:
                    self._pass_on(elements.name, self._sources.get(elements.column, _NONE))
            case nodes.Subquery(inner=inner):
                self._computed[node] = self._sources.get(columns_of(inner.plan)[0], _NONE)
            case nodes.Case():
                passed = [*(branch.then for branch in node.branches), node.otherwise]
            case nodes.Function() | nodes.AggregateCall() | nodes.WindowCall():
                passed = node.arguments if node.name in (*_PICKS, *_EXTREMES) else ()
        if passed:
            self._computed[node] = self._of(*passed)

    def _pass_on(self, name: str, columns: _Columns) -> None:
        self._sources[name] = self._sources.get(name, _NONE) | columns

    def _judge(self, node: Node) -> None:
        match node:
            case (
                nodes.AnyCast(operand=operand)
                | nodes.Function(
                    name="arrow_cast" | "arrow_try_cast" | "array_to_string",
                    arguments=[operand, *_],
                )
            ):
                self._convert(operand, node)
            case nodes.Union(inputs=inputs):
                for names in zip(*map(columns_of, inputs), strict=True):
                    self._compare(list(map(nodes.Column, names)))
            case nodes.Binary(operator=operator, operands=operands) if operator in COMPARISONS:
                self._compare(operands, operator in MIRRORED)
            case nodes.Between():
                self._compare([node.operand, node.low, node.high], is_ordered=True)
            case nodes.InList():
                self._compare([node.operand, *node.items])
            case nodes.SortKey(value=value):
                self.ordered |= self._of(value)
            case nodes.Case():
                self._compare([node.subject, *(branch.when for branch in node.branches)])
                self._compare([*(branch.then for branch in node.branches), node.otherwise])
            case nodes.Function() if _PARSERS.fullmatch(node.name) and len(node.arguments) > 1:
                self.taken_for_text |= self._of(node.arguments[0])
            case nodes.Function() | nodes.AggregateCall() | nodes.WindowCall():
                if node.name in (*_PICKS, *_EXTREMES):
                    self._compare(node.arguments, node.name in _EXTREMES)

    def _convert(self, value: Expr, result: Expr) -> None:
        if not (columns := self._of(value)):
            return
        if not self._is_text(result):
            self.cast |= columns
        elif not self._is_extreme(value):  # The largest text was never the answer.
            self.taken_for_text |= columns

    def _compare(self, values: Sequence[Expr | None], is_ordered: bool = False) -> None:
        """The engine has cast the other values to the column's type."""
        if not (columns := self._of(*values)):
            return
        if is_ordered:
            self.ordered |= columns
        for value in map(self._defined, values):
            if isinstance(value, nodes.Cast) and self._is_text(value.operand):
                written = value_of(value)
                if not (isinstance(written, str) and _USUAL_SPELLING.fullmatch(written)):
                    self.taken_for_text |= columns

    def _defined(self, value: Expr | None) -> Expr | None:
        """The expression behind a name."""
        definitions = self._lowered.columns.definitions
        while True:
            if isinstance(value, nodes.Alias):
                value = value.operand
            elif isinstance(value, nodes.Column) and value.name in definitions:
                value = definitions[value.name]
            else:
                return value

    def _is_extreme(self, value: Expr) -> bool:
        call = self._defined(value)
        return isinstance(call, _Call) and call.name in _EXTREMES

    def _is_text(self, value: Expr) -> bool:
        kind = self._lowered.columns.type(value)
        while types.is_list(kind) or types.is_dictionary(kind):
            kind = kind.value_type
        return bool(
            types.is_string(kind) or types.is_string_view(kind) or types.is_large_string(kind)
        )
