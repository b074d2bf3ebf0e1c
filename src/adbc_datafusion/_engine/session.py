"""A DataFusion context, in which one statement is planned or run."""

import contextlib
import functools
import operator
import sys
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal, TypeAlias

import pyarrow as pa
from datafusion import (
    AggregateUDF,
    DataFrame,
    Expr,
    LogicalPlan,
    ScalarUDF,
    SessionConfig,
    SessionContext,
)

from .._errors import Internal, InvalidArgument
from .._monitor import Monitor
from . import lifetime, memory
from .errors import ErrorSorter
from .feed import Feed
from .folding import Fold, Folding
from .functions import spark_functions
from .native_run import ScannedFile
from .settings import DEFAULTS, FIXED, for_engine

Frame: TypeAlias = DataFrame
Expression: TypeAlias = Expr


class Session:
    """Planning on it raises the wrapper's errors; `with session.errors:` makes them ours."""

    def __init__(
        self,
        settings: Mapping[str, str],
        monitor: Monitor,
        memory_limit: int | None = None,
        widest_row: int = 0,
    ) -> None:
        lifetime.check_usable()
        self.monitor = monitor
        self.errors = ErrorSorter()
        self.memory_limit = memory_limit or memory.container_limit()
        defaults = {**DEFAULTS, **memory.fitting_settings(memory_limit, widest_row, settings)}
        self.settings = {**defaults, **for_engine(settings), **FIXED}
        self._own_limit = memory_limit
        self.feeds: weakref.WeakSet[Feed] = weakref.WeakSet()
        self.scanned_files: dict[str, ScannedFile] = {}
        self._names = 0
        self.functions: dict[str, Callable[[Session], object]] = {}
        """Those that Python computes, by name. Each registers itself in a session."""

    @functools.cached_property
    def context(self) -> SessionContext:
        """A session whose plan was made earlier may never need one."""
        with self.errors:
            context = SessionContext(SessionConfig(self.settings), memory.runtime(self._own_limit))
        # Without this, decoding a plan or an expression unpickles the functions in it.
        context = context.with_python_udf_inlining(enabled=False)
        for function in spark_functions():
            context.register_udf(function)
        return context

    def take_over(self, planning: "Session") -> None:
        """The functions of the session that made the plan."""
        self._names = planning._names
        for register in planning.functions.values():
            register(self)

    def fresh_name(self, stem: str) -> str:
        """A name for a table or function that nothing else in this session has."""
        self._names += 1
        return f"__{stem}_{self._names}"

    def register_function(
        self,
        name: str,
        function: Callable[..., pa.Array],
        arguments: Sequence[pa.Field],
        result: pa.Field,
        volatility: Literal["immutable", "stable", "volatile"] = "immutable",
    ) -> ScalarUDF:
        """`function` takes and gives arrays, and must never call DataFusion."""
        self.functions[name] = lambda other: other.register_function(
            name, function, arguments, result, volatility
        )
        defined = ScalarUDF(name, self._callback(function), list(arguments), result, volatility)
        self.context.register_udf(defined)
        return defined

    def register_constant(self, name: str, value: pa.Array) -> None:
        """A function without arguments, which the optimizer replaces by this one value."""
        result = pa.field(name, value.type, nullable=bool(value.null_count))
        self.register_function(name, functools.partial(value.slice, 0), [], result, "stable")

    def register_aggregate(
        self, name: str, start: Callable[[], Fold], argument: pa.DataType, result: pa.DataType
    ) -> None:
        """Its state has the argument's type."""
        self.functions[name] = lambda other: other.register_aggregate(name, start, argument, result)
        make = functools.partial(Folding, start, self._callback(operator.call))
        self.context.register_udaf(
            AggregateUDF(name, make, [argument], result, [argument], "immutable")
        )

    def _callback(self, function: Callable[..., Any]) -> Callable[..., Any]:
        errors, monitor = self.errors, self.monitor

        def call(*arrays: Any) -> Any:
            try:
                monitor.check()
                return function(*arrays)
            except BaseException as error:
                raise errors.hold(error) from None

        return call

    def feeder(
        self, cuts: bool = True
    ) -> Callable[[Callable[[], Iterator[pa.RecordBatch]], pa.Schema], Feed]:
        """Makes feeds that stop with this session's result, and with `cuts` give no huge batch.

        It does not refer to the session: the engine would hold it in a cycle that is never freed.
        """
        errors, monitor, feeds = self.errors, self.monitor, self.feeds
        max_bytes = memory.largest_batch(self.memory_limit) if cuts else sys.maxsize

        def make_feed(read: Callable[[], Iterator[pa.RecordBatch]], schema: pa.Schema) -> Feed:
            feed = Feed(read, schema, monitor, errors, max_bytes)
            feeds.add(feed)
            lifetime.await_at_exit(feed)
            return feed

        return make_feed

    def frame(self, plan: LogicalPlan) -> Frame:
        return self.context.create_dataframe_from_logical_plan(plan)

    def from_proto(self, plan: bytes) -> Frame:
        return self.frame(LogicalPlan.from_bytes(self.context, plan))

    @contextlib.contextmanager
    def decoding(self) -> Iterator[None]:
        """As `errors`, around a stranger's bytes. The engine panics on some that make no sense."""
        try:
            with self.errors:
                yield
        except Internal as error:
            raise InvalidArgument(f"the plan is not valid: {error}") from None

    def to_proto(self, frame: Frame) -> bytes | None:
        """The unoptimized plan, or None when it holds what protobuf cannot."""
        with contextlib.suppress(Exception):
            return frame.logical_plan().to_bytes(self.context)
        return None

    def optimized(self, frame: Frame) -> Frame:
        """Only this frame's schema is final: coercion can change the types of a UNION."""
        return self.frame(frame.optimized_logical_plan())

    def expression(self, node: bytes) -> Expression:
        return Expr.from_bytes(node, self.context)


def quoted(name: str) -> str:
    """`name` as an identifier that SQL takes letter for letter."""
    return '"' + name.replace('"', '""') + '"'


def column(name: str) -> Expression:
    return Expr.column(quoted(name))
