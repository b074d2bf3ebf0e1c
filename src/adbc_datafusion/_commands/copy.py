"""COPY … TO, at once or in steps that several processes share."""

import contextlib
import copy
import dataclasses
import functools
import hashlib
from collections.abc import Iterable, Iterator, Mapping

import pyarrow as pa

from .._errors import DriverError, InvalidArgument, InvalidData, InvalidState, NotSupported
from .._execution import Environment, Request, result_schema, run_query
from .._frontends.query import Query
from .._frontends.sql import SqlQuery
from .._frontends.sql.lexer import render
from .._monitor import Monitor
from .._storage import HalfPublished, is_url
from .._writers import (
    MODES,
    Attempt,
    PendingFile,
    Target,
    choose_output,
    gathered,
    new_name,
    pending_folder,
)
from ..options import DECLARATIONS, StatementOptions, TuningOptions
from .command import Call, Command, Outcome, check_writable
from .copy_keys import Keys
from .cursor import Cursor

_FILE_BYTES = 512 << 20
_LARGEST_MOVED_BYTES = 4 << 30  # S3 copies at most 5 GiB in a request
_GROUPED_BYTES = 32 << 20
_FOLDER_OPTIONS = ("mode", "file_size_bytes")
_STEPS = ("begin", "write", "commit", "abort")
_RECEIPT = pa.schema({"name": pa.string(), "rows": pa.int64(), "warnings": pa.list_(pa.string())})


class Copy(Command):
    def __init__(self, cursor: Cursor) -> None:
        if cursor.peek().keyword == "(":
            self._sql = render(cursor.parenthesized())
        else:
            self._sql = f"SELECT * FROM {render(cursor.until('TO', 'FROM'))}"
        if cursor.accept("FROM"):
            raise NotSupported(
                "COPY … FROM is not supported; use INSERT INTO … SELECT * FROM 'path'"
            )
        cursor.expect("TO")
        self._path = cursor.string()
        self._keys: tuple[str, ...] = ()
        options: dict[str, str] = {}
        while not cursor.at_end():
            if cursor.accept("STORED AS"):
                options["format"] = cursor.name().lower()
            elif cursor.accept("PARTITIONED BY"):
                self._keys = cursor.names()
            elif cursor.peek().keyword == "(" or cursor.accept("OPTIONS", "WITH"):
                options.update(cursor.options())
            else:
                raise cursor.unexpected("STORED AS, PARTITIONED BY or OPTIONS")
        self._is_folder = bool(self._keys) or self._path.endswith("/")
        for option in _FOLDER_OPTIONS:
            if option in options and not self._is_folder:
                raise InvalidArgument(
                    f"option {option!r} is for a folder; end the path with a slash", option=option
                )
        self._mode = _mode(options.pop("mode", "append").lower(), self._keys)
        self._file_bytes = _file_bytes(options.pop("file_size_bytes", str(_FILE_BYTES)))
        self._output = choose_output(self._path, options)

    def run_step(
        self,
        environment: Environment,
        options: Mapping[str, str],
        bound: pa.RecordBatchReader | None,
        monitor: Monitor,
    ) -> pa.RecordBatchReader | int:
        """The step that the statement's options name: its result, or else a count of rows."""
        check_writable(environment)
        if self.parameter_names:
            raise NotSupported("a COPY that runs in steps takes no parameters")
        call, step = Call(environment, None, monitor), options[StatementOptions.COPY_STEP]
        if step not in _STEPS:
            key = StatementOptions.COPY_STEP
            raise InvalidArgument(f"option '{key}' must be one of {', '.join(_STEPS)}", option=key)
        if step == "begin":
            return self._begin(call)
        # The job names the path in full, since the processes may each work in another folder.
        job, _, path = options.get(StatementOptions.COPY_JOB, "").partition(" ")
        if not path:
            key = StatementOptions.COPY_JOB
            raise InvalidArgument(f"option '{key}' must be the job that begin gave", option=key)
        located = copy.copy(self)
        located._path = path
        return located._continue(call, step, job, bound)

    def _begin(self, call: Call) -> pa.RecordBatchReader:
        target = self._target(call)
        about = {
            "job": [f"{new_name()} {call.environment.storage.absolute(self._path)}"],
            "query": [self._sql],
            "is_folder": [self._is_folder],
            "finished_rows": pa.array([target and self._prepare(call, target)], pa.int64()),
        }
        return pa.table(about).to_reader()

    def _continue(
        self, call: Call, step: str, job: str, bound: pa.RecordBatchReader | None
    ) -> pa.RecordBatchReader | int:
        target = self._target(call)
        if step == "abort":
            if target:
                target.discard(job)
            return 0
        if bound is None:
            raise InvalidState(f"no rows are bound to the step {step} of a COPY")
        if step == "write":
            files = self._write(call, target, job, bound.schema, _checked(bound))
            return pa.Table.from_pylist(list(map(dataclasses.asdict, files)), _RECEIPT).to_reader()
        return self._commit(call, target, job, _receipts(bound))

    def _query(self, environment: Environment) -> Query:
        return SqlQuery(self._sql)

    def _run(self, call: Call) -> Outcome:
        target, job = self._target(call), new_name()
        if target and (rows := self._prepare(call, target)) is not None:
            return Outcome(rows)
        try:
            stream = run_query(call.environment, self._request(call), call.monitor)
            with contextlib.closing(stream):
                files = self._write(call, target, job, stream.schema, stream)
        except BaseException:
            if target:
                with contextlib.suppress(DriverError):
                    target.discard(job)
            raise
        return Outcome(self._commit(call, target, job, files))

    def _request(self, call: Call) -> Request:
        return Request(self._query(call.environment), parameters=call.only_parameter_row())

    def _target(self, call: Call) -> Target | None:
        """None for a single file, which needs no pending folder to appear whole."""
        storage = call.environment.storage
        storage.check(self._path)
        if not self._is_folder:
            return None
        if is_url(storage.absolute(self._path)) and self._file_bytes > _LARGEST_MOVED_BYTES:
            raise InvalidArgument(
                "option 'file_size_bytes' can be at most 4 GiB in a bucket",
                option="file_size_bytes",
            )
        statement = repr((self._sql, self._keys, self._mode, call.only_parameter_row()))
        digest = hashlib.sha256(statement.encode(errors="replace")).hexdigest()
        return Target(storage, call.monitor, self._path, self._mode, self._output.suffix, digest)

    def _prepare(self, call: Call, target: Target) -> int | None:
        def reads_folder() -> bool:
            try:
                result_schema(call.environment, self._request(call), call.monitor)
            except HalfPublished as refusal:
                if refusal.details["file"] == target.folder:
                    return True
                raise
            return False

        return target.prepare(reads_folder)

    def _write(
        self,
        call: Call,
        target: Target | None,
        job: str,
        schema: pa.Schema,
        batches: Iterable[pa.RecordBatch],
    ) -> list[PendingFile]:
        limit = call.environment.memory_limit
        output = self._output.holding(limit // 4) if limit else self._output
        if target is None:
            warnings: dict[str, None] = {}
            with call.environment.storage.during(call.monitor).create(self._path) as sink:
                rows = output.write(schema, batches, sink, warnings.setdefault)
                call.monitor.check()
            return [PendingFile("", rows, list(warnings))]
        attempt_with = functools.partial(
            Attempt,
            target.storage,
            call.monitor,
            pending_folder(target.folder, job),
            output.holding(self._file_bytes // 2),
            file_bytes=self._file_bytes,
        )
        if not self._keys:
            (attempt := attempt_with(schema)).write(batches)
            return attempt.files
        keys = Keys(schema, self._keys)
        # Rows are held as they came, joined, sorted, and in the spill.
        size = min(limit // 8, _GROUPED_BYTES) if limit else _GROUPED_BYTES
        groups = map(keys.group, gathered(batches, size))
        (attempt := attempt_with(keys.rest)).write_groups(groups, size)
        return attempt.files

    def _commit(self, call: Call, target: Target | None, job: str, files: list[PendingFile]) -> int:
        for warning in {warning: None for file in files for warning in file.warnings}:
            call.monitor.mention("warnings", warning)
        if target is None:
            return sum(file.rows for file in files)
        return target.publish(job, files)


def _mode(mode: str, keys: tuple[str, ...]) -> str:
    if mode not in MODES:
        raise InvalidArgument(
            f"option 'mode' must be one of {', '.join(MODES)}, not {mode!r}", option="mode"
        )
    if mode == "overwrite_partitions" and not keys:
        raise InvalidArgument(
            f"mode {mode!r} needs PARTITIONED BY; 'overwrite' replaces a whole folder",
            option="mode",
        )
    return mode


def _file_bytes(text: str) -> int:
    size = DECLARATIONS[TuningOptions.MAX_PARTITION_BYTES].kind
    try:
        return int(size.parse(text))
    except ValueError:
        raise InvalidArgument(
            f"option 'file_size_bytes' must be {size.description}, not {text!r}",
            option="file_size_bytes",
        ) from None


def _checked(bound: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
    try:
        for batch in bound:
            batch.validate(full=True)
            yield batch
    except (pa.ArrowException, OSError) as error:
        raise InvalidData(f"cannot read the bound rows: {error}") from None


def _receipts(bound: pa.RecordBatchReader) -> list[PendingFile]:
    rows = pa.Table.from_batches(_checked(bound), bound.schema)
    with contextlib.suppress(ValueError, pa.ArrowException):
        if not any(column.null_count for column in rows.columns):
            return [PendingFile(**file) for file in rows.cast(_RECEIPT).to_pylist()]
    raise InvalidArgument("the rows bound to the step commit must be those that write gave")
