"""A plan's printed form, as a tree. The wrapper shows subqueries in no other way for every plan."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

OUTER_COLUMN = "outer_ref("
OPTIONAL_INPUTS = {"Left Join": (1,), "Right Join": (0,), "Full Join": (0, 1)}
"""The inputs whose rows a join may drop or extend with nulls."""
_LITERAL = re.compile(r'Utf8(?:View)?\("(?:[^"]|"(?!\)))*"\)')


@dataclass
class Line:
    text: str
    children: list["Line"] = field(default_factory=list)

    @property
    def kind(self) -> str:
        """Such as `Filter` or `Left Join`."""
        return self.text.partition(":")[0]

    @property
    def inputs(self) -> list["Line"]:
        """Without the subqueries of its expressions."""
        lateral = "(<subquery>)" not in self.text
        return [child for child in self.children if lateral or child.kind != "Subquery"]

    def walk(self) -> Iterator["Line"]:
        pending = [self]
        while pending:
            yield (line := pending.pop())
            pending += line.children


def parse_printed(printed: str) -> Line:
    path = [Line("")]
    for text in _LITERAL.sub("''", printed).split("\n"):
        line = Line(text.lstrip(" "))
        del path[(len(text) - len(line.text)) // 2 + 1 :]
        path[-1].children.append(line)
        path.append(line)
    return path[0]


def split_list(text: str) -> list[str]:
    """At the commas outside brackets."""
    parts: list[str] = []
    depth = 0
    for item in text.split(", "):
        parts.append(f"{parts.pop()}, {item}" if depth > 0 else item)
        depth += sum(map(item.count, "([{")) - sum(map(item.count, ")]}"))
    return parts
