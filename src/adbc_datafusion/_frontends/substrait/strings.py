"""The functions on strings and lists."""

import re
import string

import pyarrow as pa

from .calls import Call, Translation, engine_call, template
from .literals import text
from .rows import BOOLEAN, Value, joined, listed
from .types import null

_TEXT = pa.string()
_TEXTS = pa.list_(_TEXT)
_INTEGER = pa.int64()
_LOWER, _UPPER = f"'{string.ascii_lowercase}'", f"'{string.ascii_uppercase}'"
_FOLDS = {
    "CASE_SENSITIVE": "{}",
    "CASE_INSENSITIVE": "lower({})",
    "CASE_INSENSITIVE_ASCII": f"translate({{}}, {_UPPER}, {_LOWER})",
}
_REGEX_FLAGS = (
    ("case_sensitivity", "CASE_SENSITIVE", "CASE_INSENSITIVE", "i"),
    ("multiline", "MULTILINE_DISABLED", "MULTILINE_ENABLED", "m"),
    ("dotall", "DOTALL_DISABLED", "DOTALL_ENABLED", "s"),
)
_LIST_ORDERS = {
    f"{way}_NULLS_{end}": f"'{way}', 'NULLS {end}'"
    for way in ("ASC", "DESC")
    for end in ("FIRST", "LAST")
}


def _search(form: str, kind: pa.DataType) -> Translation:
    """A function of two strings that may ignore their case."""
    plain = template(form, kind)

    def translate(call: Call) -> Value:
        fold = _FOLDS[call.option("case_sensitivity", *_FOLDS)]
        call.arguments = [Value(fold.format(argument), _TEXT) for argument in call.arguments]
        return plain(call)

    return translate


def _like(call: Call) -> Value:
    """The engine's escape character is always the backslash. The standard function has none."""
    value, pattern, *rest = call.takes(2, 3)
    escape = rest[0].constant if rest else ""
    if rest and rest[0].sql == null(rest[0].type).sql:  # DataFusion's way to ask for its usual one
        escape = "\\"
    if not isinstance(escape, str) or len(escape) > 1:
        raise call.refusal("an escape that is not a literal character")
    if escape == "\\":
        spelled = pattern.sql
    elif isinstance(pattern.constant, str):
        parts = f"{re.escape(escape)}(.)|\\\\" if escape else "()\\\\"
        escaped = re.sub(parts, lambda m: "\\" + (m[1] or "\\"), pattern.constant, flags=re.DOTALL)
        spelled = text(escaped).sql
    elif not escape:
        spelled = f"replace({pattern}, '\\', '\\\\')"
    else:
        raise call.refusal("an escape character and a pattern that is not a literal")
    sensitivity = call.option("case_sensitivity", *_FOLDS)
    if call.name == "ilike" or sensitivity == "CASE_INSENSITIVE":
        return Value(f"({value} ILIKE {spelled})", BOOLEAN)
    fold = _FOLDS[sensitivity]
    return Value(f"({fold.format(value)} LIKE {fold.format(spelled)})", BOOLEAN)


def _concat(call: Call) -> Value:
    arguments = call.takes(1, len(call.arguments))
    sql = f"concat({listed(arguments)})"
    if call.option("null_handling", "IGNORE_NULLS", "ACCEPT_NULLS") == "ACCEPT_NULLS":
        present = joined("AND", [f"({argument} IS NOT NULL)" for argument in arguments])
        sql = f"(CASE WHEN {present} THEN {sql} END)"
    return Value(sql, _TEXT)


def _substring(call: Call) -> Value:
    value, start, *length = call.takes(2, 3)
    first = start.sql
    if call.option("negative_start", "LEFT_OF_BEGINNING", "WRAP_FROM_END") == "WRAP_FROM_END":
        first = f"CASE WHEN {start} < 0 THEN char_length({value}) + {start} + 1 ELSE {start} END"
    return Value(engine_call("substr", [value, first, *length]), _TEXT)


def _recased(call: Call, sql: object, case: str) -> str:
    if call.option("char_set", "UTF8", "ASCII_ONLY") == "UTF8":
        return f"{case}({sql})"
    return f"translate({sql}, {listed((_UPPER, _LOWER) if case == 'lower' else (_LOWER, _UPPER))})"


def _change_case(call: Call) -> Value:
    return Value(_recased(call, call.takes(1)[0], call.name), _TEXT)


def _capitalize(call: Call) -> Value:
    (value,) = call.takes(1)
    return Value(f"({_recased(call, f'left({value}, 1)', 'upper')} || substr({value}, 2))", _TEXT)


def _center(call: Call) -> Value:
    value, length, *fill = call.takes(2, 3)
    extra = int(call.option("padding", "RIGHT", "LEFT") == "LEFT")
    left = engine_call("lpad", [value, f"(char_length({value}) + {length} + {extra}) / 2", *fill])
    padded = engine_call("rpad", [left, length, *fill])
    return Value(
        f"(CASE WHEN char_length({value}) >= {length} THEN {value} ELSE {padded} END)", _TEXT
    )


def _renamed(name: str, least: int, most: int) -> Translation:
    return lambda call: Value(engine_call(name, call.takes(least, most)), _TEXT)


def _pattern(call: Call) -> str:
    """The regular expression, with the options as its flags."""
    flags = "".join(
        flag for name, off, on, flag in _REGEX_FLAGS if call.option(name, off, on) == on
    )
    return f"('(?{flags})' || {call.arguments[1]})" if flags else call.arguments[1].sql


def _regexp_match_substring(call: Call) -> Value:
    value, _, *rest = call.takes(2, 5)
    if call.constant(3, int, 1) != 1:
        raise call.refusal("an occurrence other than 1")
    searched = f"substr({value}, {rest[0]})" if rest else value
    group = rest[2] if len(rest) == 3 else 0
    groups = f"regexp_match({searched}, '(' || {_pattern(call)} || ')')"
    return Value(f"array_element({groups}, {group} + 1)", _TEXT)


def _regexp_replace(call: Call) -> Value:
    value, _, replacement, *rest = call.takes(3, 5)
    occurrence = call.constant(4, int, 0)
    if occurrence not in (0, 1):
        raise call.refusal("an occurrence other than 0 or 1")
    searched = f"substr({value}, {rest[0]})" if rest else value
    flags = [] if occurrence else ["'g'"]
    sql = engine_call("regexp_replace", [searched, _pattern(call), replacement, *flags])
    return Value(f"(left({value}, {rest[0]} - 1) || {sql})" if rest else sql, _TEXT)


def _regexp_number(name: str, most: int) -> Translation:
    def translate(call: Call) -> Value:
        value, pattern, *rest = call.takes(2, most)
        sql = engine_call(name, [value, _pattern(call), *rest])
        return call.integer(f"(CASE WHEN {value} || {pattern} IS NOT NULL THEN {sql} END)")

    return translate


def _index_in(call: Call) -> Value:
    needle, haystack = call.takes(2)
    found = f"{needle} IS NOT NULL"
    ignores_nan = call.option("nan_equality", "NAN_IS_NAN", "NAN_IS_NOT_NAN") == "NAN_IS_NOT_NAN"
    if ignores_nan and pa.types.is_floating(needle.type):
        found = f"NOT isnan({needle})"
    return call.integer(f"(CASE WHEN {found} THEN array_position({haystack}, {needle}) - 1 END)")


def _sort(call: Call) -> Value:
    order = _LIST_ORDERS[call.option("direction", *_LIST_ORDERS)]
    return Value(f"array_sort({call.takes(1)[0]}, {order})", call.arguments[0].type)


FUNCTIONS: dict[str, Translation] = {
    "concat": _concat,
    "concat_ws": lambda call: _renamed("concat_ws", 2, len(call.arguments))(call),
    "like": _like,
    "substring": _substring,
    "starts_with": _search("starts_with({0}, {1})", BOOLEAN),
    "ends_with": _search("ends_with({0}, {1})", BOOLEAN),
    "contains": _search("contains({0}, {1})", BOOLEAN),
    "strpos": _search("strpos({0}, {1})", _INTEGER),
    "count_substring": _search(
        "(char_length({0}) - char_length(replace({0}, {1}, ''))) / greatest(char_length({1}), 1)",
        _INTEGER,
    ),
    "replace": template("replace({0}, {1}, {2})", _TEXT),
    "replace_slice": template(
        "(CASE WHEN {1} BETWEEN 1 AND char_length({0}) AND {2} >= 0"
        " THEN left({0}, {1} - 1) || {3} || substr({0}, {1} + {2}) END)",
        _TEXT,
    ),
    "repeat": template("repeat({0}, {1})", _TEXT),
    "reverse": template("reverse({0})", _TEXT),
    "lower": _change_case,
    "upper": _change_case,
    "capitalize": _capitalize,
    "initcap": template("initcap({0})", _TEXT),
    "char_length": template("char_length({0})", _INTEGER),
    "bit_length": template("bit_length({0})", _INTEGER),
    "octet_length": template("octet_length({0})", _INTEGER),
    "trim": _renamed("btrim", 1, 2),
    "ltrim": _renamed("ltrim", 1, 2),
    "rtrim": _renamed("rtrim", 1, 2),
    "lpad": _renamed("lpad", 2, 3),
    "rpad": _renamed("rpad", 2, 3),
    "center": _center,
    "left": template("left({0}, {1})", _TEXT),
    "right": template("right({0}, {1})", _TEXT),
    "string_split": template("string_to_array({0}, {1})", _TEXTS),
    "regexp_match_substring": _regexp_match_substring,
    "regexp_replace": _regexp_replace,
    "regexp_strpos": _regexp_number("regexp_instr", 4),
    "regexp_count_substring": _regexp_number("regexp_count", 3),
    "index_in": _index_in,
    "cardinality": template("array_length({0})", _INTEGER),
    "sort": _sort,
    # DataFusion's names for its operators.
    "ilike": _like,
    "str_concat": template("({0} || {1})"),
    "like_match": template("({0} LIKE {1})", BOOLEAN),
    "like_imatch": template("({0} ILIKE {1})", BOOLEAN),
    "like_not_match": template("({0} NOT LIKE {1})", BOOLEAN),
    "like_not_imatch": template("({0} NOT ILIKE {1})", BOOLEAN),
    "regex_match": template("({0} ~ {1})", BOOLEAN),
    "regex_imatch": template("({0} ~* {1})", BOOLEAN),
    "regex_not_match": template("({0} !~ {1})", BOOLEAN),
    "regex_not_imatch": template("({0} !~* {1})", BOOLEAN),
}
