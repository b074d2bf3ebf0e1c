"""Expressions as SQL."""

from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa

from ..._proto import substrait_pb2 as pb
from . import subqueries, types, windows
from .calls import Call
from .context import Context, Outer, chosen, enum_name, invalid, item, unsupported
from .functions import scalar_function
from .literals import literal
from .logic import compared
from .rows import BOOLEAN, UNKNOWN, Rows, SortKey, Value, joined, listed

_FEW_TERMS = 20
_DIRECTIONS = {
    "ASC_NULLS_FIRST": "ASC NULLS FIRST",
    "ASC_NULLS_LAST": "ASC NULLS LAST",
    "DESC_NULLS_FIRST": "DESC NULLS FIRST",
    "DESC_NULLS_LAST": "DESC NULLS LAST",
    "CLUSTERED": "ASC NULLS LAST",
}


class Expressions:
    """Translates the expressions of one relation, over the columns of its `inputs`."""

    def __init__(self, context: Context, inputs: Sequence[Rows], anchor: int = 0) -> None:
        self.context = context
        self.columns = [column for rows in inputs for column in rows.columns]
        anchored = {rows.anchor: rows.columns for rows in inputs}
        self.as_outer = Outer(self.columns, {**anchored, anchor: self.columns})
        self.marks: list[tuple[Value, str]] | None = None
        """When not None, a subquery predicate becomes a name that is listed here with its SQL."""
        self.has_correlated_subquery = False

    def value(self, expression: pb.Expression, like: pa.DataType = UNKNOWN) -> Value:
        """`like` gives the names of the struct fields in a literal."""
        context = self.context
        context.count_expression()
        name, detail = chosen(expression, "rex_type")
        if name == "literal":
            return literal(context, detail, like)
        with context.nested():
            if name == "nested":
                return self._nested(detail, like)
            if name == "detached_expression_ordinal":
                detached = context.plan.relations[context.subtree].detached_expressions
                return self.value(item(detached, detail, "detached expression"), like)
            if name == "window_function":
                return self.window(detail, detail.partitions, detail.sorts)
            if name == "subquery":
                return subqueries.subquery(self, detail)
            translate = getattr(self, f"_{name}", None)
            if translate is None:
                raise unsupported(f"the expression {name}")
            value: Value = translate(detail)
            return value

    def values(self, expressions: Iterable[pb.Expression]) -> list[Value]:
        return [self.value(expression) for expression in expressions]

    def conditions(self, expression: pb.Expression) -> list[str]:
        """The terms of a filter, in which null counts as false."""
        lists, terms = self._as_lists(self.operands(expression, "and"), "and")
        return lists + list(map(self._condition, terms))

    def _condition(self, term: pb.Expression) -> str:
        context, before = self.context, self.context.outer_references
        sql = subqueries.as_filter(self, term) or self.value(term).sql
        if any(map(_is_own_column, self.arguments_of(term, "equal") or ())):
            context.equated_references += context.outer_references - before
        return sql

    def sort_keys(self, fields: Iterable[pb.SortField]) -> list[SortKey]:
        keys = []
        for field in fields:
            if field.HasField("comparison_function_reference"):
                name = self.context.function_name(field.comparison_function_reference)
                raise unsupported(f"sorting by the comparison function {name}")
            direction = enum_name(field, "direction", "SORT_DIRECTION_")
            if direction not in _DIRECTIONS:
                raise invalid("a sort field has no direction")
            keys.append(SortKey(self.value(field.expr), _DIRECTIONS[direction]))
        return keys

    def call(self, function: Any) -> Call:
        """`function` is a scalar, aggregate or window function."""
        call = Call(self.context.function_name(function.function_reference), [])
        if function.output_type.WhichOneof("kind"):
            call.declared = types.arrow_type(self.context, function.output_type)
        for argument in _arguments(function):
            if isinstance(argument, str):
                call.enums.append(argument.upper())
            elif isinstance(argument, pb.Type):
                raise call.refusal("a type as an argument")
            else:
                call.arguments.append(self.value(argument))
        for option in function.options:
            call.options[option.name.lower()] = [choice.upper() for choice in option.preference]
        return call

    def operands(self, expression: pb.Expression, name: str) -> list[pb.Expression]:
        """The terms of nested calls of `and` or `or`, however deep they go."""
        terms, pending = [], [expression]
        while pending:
            term = pending.pop()
            arguments = self.arguments_of(term, name)
            if arguments is None:
                terms.append(term)
            else:
                self.context.count_expression()
                pending.extend(reversed(arguments))
        return terms

    def arguments_of(self, expression: pb.Expression, name: str) -> list[pb.Expression] | None:
        """None unless the expression is a call of `name` with nothing but values."""
        if not expression.HasField("scalar_function"):
            return None
        function = expression.scalar_function
        if function.options or self.context.function_name(function.function_reference) != name:
            return None
        arguments = _arguments(function)
        values = [argument for argument in arguments if isinstance(argument, pb.Expression)]
        return values if len(values) == len(arguments) else None

    def window(
        self, function: Any, partitions: Sequence[pb.Expression], sorts: Sequence[pb.SortField]
    ) -> Value:
        raise invalid("a window function stands where none can")

    def reference(self, reference: pb.Expression.FieldReference) -> Value:
        if reference.HasField("masked_reference"):
            raise unsupported("a masked field reference")
        segment = reference.direct_reference
        root = reference.WhichOneof("root_type")
        if root == "lambda_parameter_reference":
            raise unsupported("a lambda")
        if root == "expression":
            return self._inside(self.value(reference.expression), segment)
        if not segment.HasField("struct_field"):
            raise invalid("a field reference does not start with a column")
        columns = self._outer(reference.outer_reference) if root == "outer_reference" else None
        value = item(
            self.columns if columns is None else columns, segment.struct_field.field, "field"
        )
        if columns is not None:
            value = Value(value.sql, value.type)
        if segment.struct_field.HasField("child"):
            return self._inside(value, segment.struct_field.child)
        return value  # type: ignore[no-any-return]

    _selection = reference

    def _outer(self, reference: pb.Expression.FieldReference.OuterReference) -> list[Value]:
        outer = self.context.outer
        anchor, steps = reference.rel_reference, reference.steps_out
        if anchor:
            holders = (n for n, query in enumerate(reversed(outer), 1) if anchor in query.anchored)
            steps = next(holders, 0)
        if not 1 <= steps <= len(outer):
            raise invalid("an outer reference has no outer query")
        if steps > 1:
            raise unsupported("an outer reference across two subqueries")
        self.context.outer_references += 1
        return outer[-1].anchored[anchor] if anchor else outer[-1].columns

    def _inside(self, value: Value, segment: pb.Expression.ReferenceSegment) -> Value:
        with self.context.nested():
            name, step = chosen(segment, "reference_type")
            if name == "struct_field":
                value = types.struct_field(value, step.field)
            elif name == "list_element" and types.is_list(value):
                position = step.offset + (step.offset >= 0)
                value = Value(f"array_element({value}, {position})", value.type.value_type)
            elif name == "map_key" and pa.types.is_map(value.type):
                key = literal(self.context, step.map_key)
                value = Value(
                    f"array_element(map_extract({value}, {key}), 1)", value.type.item_type
                )
            else:
                raise invalid(f"it takes a {name} of a value of type {value.type}")
            return self._inside(value, step.child) if step.HasField("child") else value

    def _scalar_function(self, function: pb.Expression.ScalarFunction) -> Value:
        name = self.context.function_name(function.function_reference)
        if name not in ("and", "or"):
            return scalar_function(self.context, self.call(function))
        terms = []
        for argument in _arguments(function):
            if function.options or not isinstance(argument, pb.Expression):
                raise unsupported(f"the function {name} with options")
            terms += self.operands(argument, name)
        lists, terms = self._as_lists(terms, name)
        return Value(joined(name.upper(), lists + [self.value(t).sql for t in terms]), BOOLEAN)

    def _as_lists(
        self, terms: list[pb.Expression], connective: str
    ) -> tuple[list[str], list[pb.Expression]]:
        """The `a = 1 OR a = 2 …` in a long list as IN, which plans far faster, and the rest."""
        if len(terms) <= _FEW_TERMS:
            return [], terms
        comparison, operator = ("equal", "IN") if connective == "or" else ("not_equal", "NOT IN")
        choices: dict[Value, list[Value]] = {}
        rest = []
        for term in terms:
            pair = self.arguments_of(term, comparison) or []
            if [side.WhichOneof("rex_type") for side in pair] == ["selection", "literal"]:
                column, choice = self.values(pair)
                # The engine's IN tells -0.0 from 0.0, and its = does not.
                if not any(pa.types.is_floating(side.type) for side in (column, choice)):
                    choices.setdefault(column, []).append(choice)
                    continue
            rest.append(term)
        lists = [
            f"({compared(c, items)} {operator} ({listed(items)}))" for c, items in choices.items()
        ]
        return lists, rest

    def _if_then(self, branches: pb.Expression.IfThen) -> Value:
        clauses, subject = list(branches.ifs), None
        # DataFusion writes `CASE x WHEN …` with x as a first clause that has no result.
        if clauses and not clauses[0].HasField("then"):
            subject = self.value(getattr(clauses.pop(0), "if"))
        while subject is None and (inner := getattr(branches, "else").if_then).ifs:
            if not inner.ifs[0].HasField("then"):
                break
            branches = inner
            clauses += inner.ifs
        pairs = [(self.value(getattr(clause, "if")), self.value(clause.then)) for clause in clauses]
        return self._case(subject, pairs, branches)

    def _switch_expression(self, switch: pb.Expression.SwitchExpression) -> Value:
        pairs = [(literal(self.context, getattr(c, "if")), self.value(c.then)) for c in switch.ifs]
        return self._case(self.value(switch.match), pairs, switch)

    def _case(self, subject: Value | None, pairs: list[tuple[Value, Value]], last: Any) -> Value:
        otherwise = self.value(getattr(last, "else")) if last.HasField("else") else Value("NULL")
        if not pairs:
            return otherwise
        clauses = " ".join(f"WHEN {test} THEN {result}" for test, result in pairs)
        kinds = [result.type for _, result in pairs if result.type != UNKNOWN]
        sql = f"(CASE {subject or ''} {clauses} ELSE {otherwise} END)"
        return Value(sql, kinds[0] if kinds else otherwise.type)

    def _singular_or_list(self, test: pb.Expression.SingularOrList) -> Value:
        value, options = self.value(test.value), self.values(test.options)
        sql = f"({compared(value, options)} IN ({listed(options)}))" if options else "FALSE"
        return Value(sql, BOOLEAN)

    def _multi_or_list(self, test: pb.Expression.MultiOrList) -> Value:
        values = self.values(test.value)
        matches = [subqueries.all_equal(values, self.values(row.fields)) for row in test.options]
        return Value(joined("OR", matches), BOOLEAN)

    def _cast(self, cast: pb.Expression.Cast) -> Value:
        or_null = enum_name(cast, "failure_behavior", "FAILURE_BEHAVIOR_") == "RETURN_NULL"
        value, kind = self.value(cast.input), types.arrow_type(self.context, cast.type)
        if value.constant is not None and value.type == kind:
            return value
        return types.cast(value, kind, or_null)

    def _nested(self, nested: pb.Expression.Nested, like: pa.DataType) -> Value:
        name, parts = chosen(nested, "nested_type")
        if name == "struct":
            return types.make_struct(self.values(parts.fields), like)
        if name == "list":
            return types.make_list(self.values(parts.values))
        keys = self.values(member.key for member in parts.key_values)
        return types.make_map(keys, self.values(member.value for member in parts.key_values))

    def _dynamic_parameter(self, parameter: pb.DynamicParameter) -> Value:
        for binding in self.context.plan.parameter_bindings:
            if binding.parameter_anchor == parameter.parameter_reference:
                return literal(self.context, binding.value)
        raise unsupported(
            f"the dynamic parameter {parameter.parameter_reference} without a binding"
        )

    def _execution_context_variable(
        self, variable: pb.Expression.ExecutionContextVariable
    ) -> Value:
        name, detail = chosen(variable, "execution_context_variable_type")
        behavior = self.context.plan.execution_behavior
        per_record = behavior.variable_eval_mode == behavior.VARIABLE_EVALUATION_MODE_PER_RECORD
        if name == "current_timezone" or per_record:
            raise unsupported(f"the variable {name}" + " for each record" * per_record)
        if name == "current_date":
            return Value("current_date()", pa.date32())
        kind = types.flat_type(self.context, "precision_timestamp_tz", 0, detail.precision)
        return types.cast(Value("now()"), kind)


class Outputs(Expressions):
    """For expressions that give columns. DataFusion runs EXISTS and IN only in a filter."""

    def __init__(self, context: Context, rows: Rows, anchor: int = 0) -> None:
        self.rows = rows.plain(context)
        super().__init__(context, [self.rows], anchor)
        self.marks = []
        self._window_inputs: dict[str, Value] = {}

    def window(
        self, function: Any, partitions: Sequence[pb.Expression], sorts: Sequence[pb.SortField]
    ) -> Value:
        self.rows.check_uncorrelated("a window function")
        call = self.call(function)
        # The engine wants `lag`'s default as a literal.
        call.arguments[:2] = map(self._window_input, call.arguments[:2])
        keys = [SortKey(self._window_input(k.value), k.direction) for k in self.sort_keys(sorts)]
        groups = list(map(self._window_input, self.values(partitions)))
        return windows.window_function(self, function, call, groups, keys)

    def _window_input(self, value: Value) -> Value:
        """By name, since the engine takes `(a + b) * c` and `a + b * c` for one argument."""
        if value.is_column or value.constant is not None:
            return value
        name = Value(self.context.fresh_name(), value.type, is_column=True)
        return self._window_inputs.setdefault(value.sql, name)

    def finished(self) -> Rows:
        """The rows over which the translated values can be computed."""
        marks = self.marks or []
        rows = subqueries.with_marks(self.rows, marks)
        inputs = [(name, sql) for sql, name in self._window_inputs.items()]
        return rows.extended(inputs, [mark for mark, _ in marks]) if inputs else rows


def _arguments(function: Any) -> list[pb.Expression | pb.Type | str]:
    """The oldest plans have `args`, in which an enum is an expression."""
    arguments = [chosen(argument, "arg_type")[1] for argument in function.arguments]
    if not arguments:
        arguments = list(getattr(function, "args", ()))
    return [
        argument.enum.specified if _is_enum(argument) else argument
        for argument in arguments
        if not (_is_enum(argument) and argument.enum.HasField("unspecified"))
    ]


def _is_own_column(expression: pb.Expression) -> bool:
    inner = expression.cast.input if expression.HasField("cast") else expression
    return inner.HasField("selection") and not inner.selection.HasField("outer_reference")


def _is_enum(argument: object) -> bool:
    return isinstance(argument, pb.Expression) and argument.HasField("enum")
