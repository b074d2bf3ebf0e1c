"""What the passes over one text can ask, and what they tell its planning."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import pyarrow as pa

from ..._catalog import TableName
from ..._engine.session import Frame
from ..._engine.sql import plan_sql
from ..._errors import DriverError
from ..query import Relation, Scope
from .brackets import Group, Item
from .lexer import Token, render


@dataclass
class Context:
    scope: Scope
    tables: dict[TableName, Relation] = field(default_factory=dict)
    """By the names that the text has for them."""
    paths: dict[str, str] = field(default_factory=dict)
    """Of those tables that the text gives by a path."""
    draft: Frame | None = None
    """The plan of the text as it was before the last stage of passes."""
    printed: str = ""
    """The draft as text. The wrapper shows correlated subqueries in no other way."""
    refusal: DriverError | None = None
    """Raised once the text has been planned, so that its own mistakes are reported first."""
    text_for_names: str | None = None
    """The text before a pass that changes what unnamed results are called."""

    def columns(self) -> list[pa.Field]:
        """Of all the tables."""
        return [column for table in self.tables.values() for column in table.schema]

    def plan(self, items: list[Item], is_insert: bool = False) -> Frame:
        return self.plan_text(render(Group(items=items).tokens()), is_insert)

    def plan_text(self, text: str, is_insert: bool = False) -> Frame:
        session = self.scope.session
        with session.errors:
            frames = {name: relation.frame() for name, relation in self.tables.items()}
            return plan_sql(session, text, frames, self.scope.parameters, is_insert)

    def table(self, name: Iterable[Item]) -> Relation | None:
        """The one that `a`, `a.b` or a string stands for in FROM."""
        parts = [item.value for item in name if isinstance(item, Token) and item.keyword != "."]
        return self.tables.get(TableName._make([None, None, None, *parts][-3:]))
