"""Steps through a command's tokens."""

import re

from .._catalog import TableName
from .._errors import InvalidArgument
from .._frontends.sql.lexer import Token

_END = Token("symbol", "")
_OPTION_NAME = re.compile(r"[\w.:-]{1,100}")
_OPENERS, _CLOSERS = ("(", "[", "{"), (")", "]", "}")


class Cursor:
    def __init__(self, tokens: list[Token]) -> None:
        self._tokens = tokens
        self._position = 0

    def peek(self, ahead: int = 0) -> Token:
        position = self._position + ahead
        return self._tokens[position] if position < len(self._tokens) else _END

    def at_end(self) -> bool:
        return self._position >= len(self._tokens)

    def take(self) -> Token:
        if self.at_end():
            raise self.unexpected("more")
        self._position += 1
        return self._tokens[self._position - 1]

    def accept(self, *phrases: str) -> bool:
        """Step over the first of these runs of keywords that comes next."""
        for words in map(str.split, phrases):
            if all(self.peek(ahead).keyword == word for ahead, word in enumerate(words)):
                self._position += len(words)
                return True
        return False

    def expect(self, *phrases: str) -> None:
        if not self.accept(*phrases):
            raise self.unexpected(" or ".join(phrases))

    def expect_end(self) -> None:
        if not self.at_end():
            raise self.unexpected("the end of the statement")

    def unexpected(self, expected: str) -> InvalidArgument:
        found = "the end" if self.at_end() else repr(self.peek().text[:40])
        if self.peek().kind == "string":  # it may be an option's secret
            found = "text in single quotes"
        return InvalidArgument(f"SQL error: expected {expected}, found {found}")

    def name(self) -> str:
        if self.peek().kind not in ("word", "quoted", "string"):
            raise self.unexpected("a name")
        return self.take().value

    def dotted_name(self) -> list[str]:
        parts = [self.name()]
        while self.accept("."):
            parts.append(self.name())
        return parts

    def table_name(self) -> TableName:
        parts = self.dotted_name()
        if len(parts) > 3:
            raise InvalidArgument(f"the table name {'.'.join(parts)} has more than three parts")
        catalog, schema = [None, None, *parts[:-1]][-2:]
        return TableName(catalog, schema, parts[-1])

    def string(self) -> str:
        if not self.peek().text.startswith("'"):
            raise self.unexpected("text in single quotes")
        return self.take().value

    def until(self, *keywords: str) -> list[Token]:
        """The tokens before the first of `keywords` outside brackets, or all that are left."""
        start, depth = self._position, 0
        while not self.at_end() and (depth or self.peek().keyword not in keywords):
            keyword = self.take().keyword
            depth += (keyword in _OPENERS) - (keyword in _CLOSERS)
            if depth < 0:
                raise InvalidArgument(f"SQL error: {keyword} closes nothing")
        return self._tokens[start : self._position]

    def parenthesized(self) -> list[Token]:
        self.expect("(")
        inside = self.until(")")
        self.expect(")")
        return inside

    def items(self) -> list["Cursor"]:
        """The comma-separated items between the parentheses that come next."""
        inside, items = Cursor(self.parenthesized()), []
        while not inside.at_end():
            item = inside.until(",")
            while _inside_type_arguments(item) and not inside.at_end():
                item += [inside.take(), *inside.until(",")]
            items.append(Cursor(item))
            inside.accept(",")
        return items

    def names(self) -> tuple[str, ...]:
        names = []
        for item in self.items():
            names.append(item.name())
            item.expect_end()
        return tuple(names)

    def options(self) -> dict[str, str]:
        """The pairs of `OPTIONS (key value, …)`, under our names for DataFusion's."""
        options: dict[str, str] = {}
        for item in self.items():
            key = ".".join(item.dotted_name()).lower().removeprefix("format.")
            if not _OPTION_NAME.fullmatch(key):  # a value without its name, so perhaps a secret
                raise InvalidArgument(f"SQL error: option {len(options) + 1} has no valid name")
            if key == "partition_by":
                raise InvalidArgument("SQL error: write PARTITIONED BY (…) before the options")
            item.accept("=")
            if item.at_end():
                raise InvalidArgument(
                    f"SQL error: the option {key} needs a value, as in (header true)", option=key
                )
            options[_OUR_OPTION_NAMES.get(key, key)] = item.setting_value()
        return options

    def setting_value(self) -> str:
        """All that is left: quoted text, a word or a number."""
        sign = "-" if self.accept("-") else ""
        token = self.take()
        self.expect_end()
        return sign + (token.text if token.kind == "word" else token.value)


_OUR_OPTION_NAMES = {"has_header": "header", "max_row_group_size": "row_group_size"}


def _inside_type_arguments(tokens: list[Token]) -> bool:
    """Whether the tokens end within the angle brackets of `STRUCT<a INT, b INT>`."""
    depth = 0
    for before, token in zip([_END, *tokens], tokens, strict=False):
        if token.keyword == "<" and before.keyword in ("STRUCT", "ARRAY", "MAP"):
            depth += 1
        elif token.keyword == ">" and depth:
            depth -= 1
    return depth > 0
