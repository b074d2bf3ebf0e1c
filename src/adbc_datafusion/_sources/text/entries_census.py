"""What a table's entry names say: which suffixes hold its data, and its Hive keys."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

from ..._archive import Choice, Walk, list_entries
from ..._archive.memo import Memo
from ..._definitions.entries import EntryDefinition
from ..._errors import NotFound
from ..._storage import FileInfo, Listing, is_url, redact
from .. import hive
from ..base import SourceContext
from .entries_files import DataFile, TextFormat, data_files

SAMPLE_BYTES = 64 << 20
"""How much unpacked text is read to learn about a table."""

# So that a table of many tiny archives is sampled too, and not read whole.
_COST_OF_OPENING = 64 << 10
PREVIEW_FILES = 8
"""So many remote files are sampled, at least, for a statement that only asks for a few rows."""
_MAX_NAMES_SHOWN = 20


KnownEntries = Callable[[DataFile, Choice], Iterable[str | None] | None]
"""The names of the entries that a choice takes from a file, if that is known without reading it."""


_looked_at: Memo[tuple[hive.Keys, ...]] = Memo()
_first_names: Memo[list[str | None]] = Memo()


@dataclass(frozen=True)
class Census:
    choice: Choice
    files: Sequence[DataFile] = ()
    passed_over: Sequence[FileInfo] = ()
    known_keys: tuple[hive.Keys, ...] = ()
    """The distinct keys in the names of the entries that an index lists."""
    archives: tuple[DataFile, ...] = ()
    """The files that must be opened to learn their entries."""
    thorough: bool = False

    def keys(self, context: SourceContext) -> list[hive.Keys]:
        """Those of the files and of the entries that were seen."""
        look = functools.partial(_entry_keys, self, context)
        seen = _looked_at.get(self._question(context), look)
        return [*(file.keys for file in self.files), *self.known_keys, *seen]

    def learn(self, keys: Iterable[hive.Keys], context: SourceContext) -> None:
        """The keys in a sample of the table, which spare `keys` a pass of its own."""
        if len(self.archives) == len(self.files):
            _looked_at.get(self._question(context), lambda: tuple(keys))

    def is_preview(self, context: SourceContext) -> bool:
        """Whether a full sample would cost far more requests than the statement itself."""
        is_remote = len(self.files) > PREVIEW_FILES and is_url(self.files[0].file.path)
        return is_remote and context.preview_rows is not None and not self.thorough

    def _question(self, context: SourceContext) -> Hashable:
        return self.archives, self.choice, self.thorough, self.is_preview(context)


def take_census(
    definition: EntryDefinition,
    listings: Sequence[Listing],
    context: SourceContext,
    text_format: TextFormat,
    thorough: bool,
    known_entries: KnownEntries | None,
) -> Census:
    """NOT_FOUND, with what the files hold, when nothing is chosen."""
    choices = _choices(definition, listings, text_format)
    for choice, doubtful in [*((choice, False) for choice in choices), (choices[0], True)]:
        files, passed_over = data_files(definition.paths, listings, choice, doubtful)
        known_keys: dict[str, hive.Keys] = {}
        unknown, has_loose = [], False
        for file in files:
            if file.looks_loose(choice):
                has_loose = True
            elif known_entries is None or (names := known_entries(file, choice)) is None:
                unknown.append(file)
            else:
                for name in names:
                    note_keys(name, known_keys)
        keys, archives = tuple(known_keys.values()), tuple(unknown)
        if keys or has_loose or any(_names(file, choice, 1, context) for file in archives):
            return Census(choice, files, passed_over, keys, archives, thorough)
    if not (definition.entries or definition.file_extension):
        # An archive's only entry is its data, whatever its name.
        files, passed_over = data_files(definition.paths, listings, choices[0])
        everything = replace(choices[0], suffixes=("",))
        if files and all(
            _is_sole(_names(file, everything, 2, context), bool(passed_over)) for file in files
        ):
            return Census(everything, files, passed_over, (), tuple(files), thorough)
    files_listed = [file for listing in listings for file in listing.files]
    if definition.schema is not None and not any(file.size for file in files_listed):
        return Census(choices[0])
    raise _nothing_matches(definition, listings, context, text_format)


def _choices(
    definition: EntryDefinition, listings: Sequence[Listing], text_format: TextFormat
) -> list[Choice]:
    """Each is tried only when those before it choose nothing."""
    first = Choice.of(text_format.suffixes, definition.entries or ())
    if definition.file_extension:
        return [replace(first, suffixes=(definition.file_extension.lower(),))]
    choices = [first, replace(first, suffixes=text_format.last_resort)]
    # `part-*` names its files well enough; `*` does not.
    lasts = [path.rpartition("/")[2] for path in definition.paths]
    if all(last.endswith("*") and last.strip("*") for last in lasts):
        choices.append(replace(first, suffixes=("",)))
    return choices


def _walk(archive: DataFile, choice: Choice, context: SourceContext) -> Walk:
    inside, only_archive = archive.choice_inside(choice), archive.only_archive
    return Walk(context.storage, archive.file, inside, context.monitor, only_archive=only_archive)


def _names(
    archive: DataFile, choice: Choice, most: int, context: SourceContext
) -> list[str | None]:
    def read() -> list[str | None]:
        with contextlib.closing(_walk(archive, choice, context).entries()) as entries:
            return [entry.name for entry in itertools.islice(entries, most)]

    return _first_names.get((archive, choice, most), read)


def _is_sole(names: Sequence[str | None], is_among_others: bool) -> bool:
    """Beside other files, a zipped `manual.pdf` is no more likely the data than they are."""
    return len(names) == 1 and not (is_among_others and "." in (names[0] or "."))


def _entry_keys(census: Census, context: SourceContext) -> tuple[hive.Keys, ...]:
    keys: dict[str, hive.Keys] = {}
    budget, thorough = SAMPLE_BYTES, census.thorough
    archives = census.archives[: PREVIEW_FILES if census.is_preview(context) else None]
    for archive in context.storage.ahead(archives, lambda archive: archive.file):
        walk = replace(_walk(archive, census.choice, context), bundles=True)
        with contextlib.closing(walk.entries()) as entries:
            budget -= _COST_OF_OPENING
            for entry in entries:
                note_keys(entry.name, keys)
                if walk.choice.chooses_only(entry.name):
                    budget -= entry.size or 0
                    break
                if entry.name is None or thorough:
                    continue
                budget -= entry.size or 0
                for chunk in entry.chunks if entry.size is None else ():
                    if (budget := budget - len(chunk)) < 0:
                        break
                if budget < 0:
                    break
        if keys and budget < 0 and not thorough:
            break
    return tuple(keys.values())


def note_keys(entry: str | None, by_folder: dict[str, hive.Keys]) -> None:
    folder = entry.rpartition("/")[0] if entry and "=" in entry else ""
    if folder not in by_folder:
        by_folder[folder] = hive.keys_of(entry or "")


def _nothing_matches(
    definition: EntryDefinition,
    listings: Sequence[Listing],
    context: SourceContext,
    text_format: TextFormat,
) -> NotFound:
    path = ", ".join(map(redact, definition.paths))
    if definition.entries:
        wanted = f"nothing in {path} matches entries={list(definition.entries)}"
    elif any(listing.inner for listing in listings):
        wanted = f"no entry matches {path}"
    else:
        suffixes = (
            (definition.file_extension,)
            if definition.file_extension
            else text_format.suffixes + text_format.last_resort
        )
        wanted = (
            f"{path} has no {text_format.name} data that ends in {', '.join(suffixes)}; "
            "choose other names with the option `entries`"
        )
    return NotFound(f"{wanted}. {describe_contents(listings, context)}", file=path)


def describe_contents(listings: Sequence[Listing], context: SourceContext) -> str:
    """A sentence that lists the first entries and loose files."""
    names: list[str] = []
    for listing in listings:
        for file in listing.files:
            if len(names) <= _MAX_NAMES_SHOWN:
                names += _names_in(file, listing, context)
    if not names:
        return "It holds no entries"
    more = ", and more" if len(names) > _MAX_NAMES_SHOWN else ""
    return f"It holds: {', '.join(names[:_MAX_NAMES_SHOWN])}{more}"


def _names_in(file: FileInfo, listing: Listing, context: SourceContext) -> list[str]:
    name = file.path.removeprefix(listing.root).lstrip("/")
    prefix = "" if len(listing.files) == 1 and (listing.named or listing.inner) else name + "/"
    with contextlib.closing(list_entries(context.storage, file, context.monitor)) as entries:
        inside = [prefix + entry for entry, _ in itertools.islice(entries, _MAX_NAMES_SHOWN + 1)]
    return inside or ([name] if prefix and file.size else [])
