"""What the translation of a Substrait plan asks DataFusion."""

from collections.abc import Sequence

from .session import Frame, Session


def select_sql(session: Session, frame: Frame, items: Sequence[str]) -> Frame:
    """The wrapper's `select_exprs` gives a frame that its own methods do not take."""
    # A frame knows only the functions that were registered before it was made.
    frame = session.frame(frame.logical_plan())
    return frame.select(*map(frame.parse_sql_expr, items))
