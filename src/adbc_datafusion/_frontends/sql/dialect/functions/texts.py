"""The SQL for those text and JSON functions that depend on a constant."""

import json
import re

from ...lexer import Token, string_literal
from ...markers import marker
from .declaration import Call

# Unicode keeps these two for a program's own use.
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
_GROUP = "'${' || CAST({n} + 1 AS varchar) || '}'"
_PATTERN_SYNTAX = re.compile(r"\[.+\]|\\.")
_FIELD = re.compile(r"\s*`?(\w+)`?[\s:]+(\w+(?:\([\d\s,]+\))?)\s*(?:,|$)")


def first_match(group: str) -> str:
    """The engine's regexp_match leaves out the groups that took no part, and so renumbers them."""
    whole = "'^(?s:.*?)(' || {pattern} || ')(?s:.*)|(?s:.*)'"
    return f"regexp_replace({{text}}, {whole}, {_GROUP.replace('{n}', group)})"


def all_matches(group: str) -> str:
    replacement = f"'{_OPEN}' || {_GROUP.replace('{n}', group)} || '{_CLOSE}'"
    marked = f"regexp_replace({{text}}, '(' || {{pattern}} || ')', {replacement}, 'g')"
    matches = f"regexp_replace({marked}, '(^|{_CLOSE})[^{_OPEN}]*', '', 'g')"
    return f"array_pop_front(string_to_array('-' || {matches}, '{_OPEN}'))"


def _parts(text: str, separator: str) -> str:
    """To the engine, an empty text has no part at all."""
    return f"CASE WHEN {{text}} = '' THEN [''] ELSE string_to_array({text}, {separator}) END"


SPLIT_AT_MATCHES = _parts(f"regexp_replace({{text}}, {{pattern}}, '{_OPEN}', 'g')", f"'{_OPEN}'")


def split_at_text(call: Call) -> str:
    is_empty = call.text("separator") == ""  # for the characters, the engine wants a null
    return _parts("{text}", "NULL" if is_empty else "{separator}")


def split(call: Call) -> str:
    """DuckDB takes the separator for text, and Spark for a regular expression."""
    if _PATTERN_SYNTAX.search(call.text("separator") or ""):
        return SPLIT_AT_MATCHES.replace("{pattern}", "{separator}")
    return split_at_text(call)


def printed(call: Call) -> str:
    """DuckDB's is null when any value is. Spark's would print `null`, as `format_string` does."""
    count = len(call.arguments) - 2
    values = [f"{{value{number}}}" for number in range(count)]
    present = " AND ".join(f"{value} IS NOT NULL" for value in ["{format}", *values])
    return f"CASE WHEN {present} THEN format_string({', '.join(['{format}', *values])}) END"


def with_braces_filled(call: Call) -> str:
    parts = call.constant("format").split("{}")
    if len(parts) != len(call.arguments) - 1 or re.search("[{}]", "".join(parts)):
        raise call.refusal("takes one plain {} for each value; for more, write printf")
    filled = (
        f" || CAST({{value{number}}} AS varchar) || {string_literal(part)}"
        for number, part in enumerate(parts[1:])
    )
    return string_literal(parts[0]) + "".join(filled)


def json_step(step: Token) -> str:
    """The path below `$` that a key, a position, a JSON path or a JSON pointer stands for."""
    if step.kind == "number":
        return f"[{step.text}]"
    if step.value.startswith("$"):
        return step.value[1:]
    if not step.value.startswith("/"):
        return f"[{json.dumps(step.value, ensure_ascii=False)}]"
    keys = [key.replace("~1", "/").replace("~0", "~") for key in step.value.split("/")[1:]]
    return "".join(f"[{k if k.isdecimal() else json.dumps(k, ensure_ascii=False)}]" for k in keys)


def json_value(call: Call, kind: str, parser: str = "parse_json") -> str:
    step = call.token("path") if "path" in call.arguments else Token("string", "'$'")
    if step is None or step.kind not in ("string", "number"):
        raise call.refusal("needs its path as a constant")
    path = string_literal("$" + json_step(step))
    return f"variant_get({parser}({marker('json', '{json}')}), {path}, '{kind}')"


def json_struct(call: Call) -> str:
    schema = call.constant("schema")
    if _FIELD.sub("", schema) or not schema.strip():
        raise call.refusal("takes only plain types; for more, read parse_json(text) as v:a.b::int")
    value = "try_parse_json(CAST({json} AS varchar))"
    fields = ", ".join(
        f"'{name}', try_variant_get({value}, '$[\"{name}\"]', '{kind}')"
        for name, kind in _FIELD.findall(schema)
    )
    return f"CASE WHEN {{json}} IS NOT NULL THEN named_struct({fields}) END"


def packed(call: Call) -> str:
    """`name := value`, which the engine's parser does not take."""
    fields = []
    for slot, (name, *rest) in call.arguments.items():
        signs = "".join(item.keyword for item in rest[:2])
        if slot == "rest":
            continue
        if not isinstance(name, Token) or not signs.startswith((":=", "=>")):
            raise call.refusal("takes each field as name := value")
        call.arguments[slot][:] = rest[2 if signs == ":=" else 1 :]
        fields.append(f"{string_literal(name.value)}, {{{slot}}}")
    return f"named_struct({', '.join(fields)})"
