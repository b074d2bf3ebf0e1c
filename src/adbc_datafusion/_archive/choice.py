"""Which entries of an archive, or files of a folder, belong to a table."""

import enum
import fnmatch
import functools
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from .._storage import is_hidden
from .names import (
    INDEX_SUFFIX,
    clean_name,
    has_hidden_part,
    is_archive_name,
    is_compressed_name,
    plain_name,
)

_FOLDERS = re.compile(r"\n(.*)/")
# These make a name hidden, unclean or a source of keys.
_SPECIAL = ("\n.", "/.", "\n_", "/_", "\n/", "//", "=")


class Verdict(enum.Enum):
    HIDDEN = enum.auto()
    """Not data, and not worth a mention."""
    PASS_OVER = enum.auto()
    LOOK_INSIDE = enum.auto()
    """Not chosen itself, but it may be an archive that holds what is."""
    READ = enum.auto()


@dataclass(frozen=True)
class Choice:
    """Judges names within one container. `within` gives the choice for a container inside it."""

    suffixes: tuple[str, ...]
    """In lower case. They choose where no glob does; the empty one chooses everything."""
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    inner: str | None = None
    """The rest of a path that goes on into the archive. Unlike in a glob, `*` stops at a slash."""
    picked: bool = False
    """A glob chose this container as a whole, so the suffixes choose in it as well."""

    @staticmethod
    def of(
        suffixes: Iterable[str], globs: Iterable[str] = (), inner: str | None = None
    ) -> "Choice":
        """`globs` are those of the option `entries`, where `!pattern` excludes."""
        globs = tuple(globs)
        return Choice(
            tuple(suffix.lower() for suffix in suffixes),
            tuple(clean_name(glob) for glob in globs if not glob.startswith("!")),
            tuple(clean_name(glob[1:]) for glob in globs if glob.startswith("!")),
            clean_name(inner or "").rstrip("/") or None,
        )

    def judge(self, name: str) -> Verdict:
        if has_hidden_part(name) and not self._spells_out(name):
            return Verdict.HIDDEN
        return self.judge_visible(name)

    def judge_visible(self, name: str) -> Verdict:
        if name.endswith(INDEX_SUFFIX):
            return Verdict.HIDDEN
        if self.exclude and _matcher(self.exclude)(name):
            return Verdict.PASS_OVER
        plain = plain_name(name)
        chosen = plain.endswith(self.suffixes) or name.lower().endswith(self.suffixes)
        if self.inner is not None:
            rest = _rest_of_path(self.inner, name)
            if rest is None:
                return Verdict.PASS_OVER
            if rest:
                return Verdict.LOOK_INSIDE
            chosen |= not self.inner.endswith("*") and _is_whole_path(self.inner, name)
        if self.include:
            chosen = (chosen and self.picked) or _matcher(self.include)(name)
        if chosen:
            return Verdict.READ
        is_bare = is_compressed_name(name) and "." not in plain.rpartition("/")[2]
        return Verdict.LOOK_INSIDE if is_bare or is_archive_name(name) else Verdict.PASS_OVER

    def plain_names(self, lines: str) -> list[str] | None:
        """The names on these lines, if it is quick to see that each is read, and has no keys."""
        text = ("\n" + lines).replace("\n./", "\n")
        if not self.is_by_suffix or "" in self.suffixes or any(map(text.__contains__, _SPECIAL)):
            return None
        names = text[1:-1].split("\n")
        if not any(text.count(suffix + "\n") == len(names) for suffix in self.suffixes):
            return None
        is_plain = self.judge(names[0]) is Verdict.READ and self.has_data_suffix(names[0])
        is_hidden_anywhere = any(map(has_hidden_part, set(_FOLDERS.findall(text))))
        return names if is_plain and not is_hidden_anywhere else None

    @property
    def is_by_suffix(self) -> bool:
        return not (self.include or self.exclude or self.inner)

    def is_data_named_as_archive(self, name: str) -> bool:
        """Writers that are asked for `day.csv.zip` may give its one entry that name too."""
        return self.is_by_suffix and plain_name(name).rpartition(".")[0].endswith(self.suffixes)

    def has_data_suffix(self, name: str) -> bool:
        """Whether it can be taken for one file of text, without opening it."""
        return plain_name(name).endswith(self.suffixes) and not is_archive_name(name)

    def chooses_only(self, name: str | None) -> bool:
        """Whether this name was spelled out, so that no other entry need be looked for."""
        return name is not None and (self.inner == name or self.include == (name,))

    def within(self, container: str) -> "Choice":
        """The choice among the entries of the archive that has this name here."""
        rest = None if self.inner is None else _rest_of_path(self.inner, container)
        return replace(
            self,
            include=self.include + _tails(self.include, container),
            exclude=self.exclude + _tails(self.exclude, container),
            inner=rest or None,
            picked=self.picked or _matcher(self.include)(container),
        )

    def _spells_out(self, name: str) -> bool:
        """Whether one pattern has each hidden part of the name, starting as that part does."""
        hidden = [part for part in name.split("/") if is_hidden(part)]
        return any(
            all(
                any(step[:1] == part[0] and _matcher((step,))(part) for step in steps)
                for part in hidden
            )
            for steps in (pattern.split("/") for pattern in (*self.include, self.inner or ""))
        )


@functools.lru_cache(maxsize=256)
def _matcher(globs: tuple[str, ...]) -> Callable[[str], bool]:
    """As in tar and unzip, `*` crosses slashes. A name with brackets also matches itself."""
    spellings = {
        spelling + "*" * spelling.endswith("/")
        for glob in globs
        for spelling in (glob, glob.removeprefix("**/").replace("/**/", "/"))
    }
    patterns = [*map(fnmatch.translate, spellings), *(re.escape(glob) + r"\Z" for glob in globs)]
    match = re.compile("|".join(patterns) or "(?!)").match
    return lambda name: match(name) is not None


def _tails(globs: tuple[str, ...], container: str) -> tuple[str, ...]:
    """What is left of globs such as `*.zip/day.csv` inside the archive that they name."""
    return tuple(
        glob[at + 1 :]
        for glob in globs
        for at, character in enumerate(glob)
        if character == "/" and is_archive_name(glob[:at]) and _matcher((glob[:at],))(container)
    )


def _rest_of_path(path: str, name: str) -> str | None:
    """What `path` has left after `name`: nothing if it is `name` or a folder above it."""
    steps = path.split("/")
    reached = _places_reached(steps, name, stay_at_end=True)
    if len(steps) in reached:
        return ""
    # `**` is reached by every name, so only an archive's name is worth following there.
    goes_on = [at for at in reached if is_archive_name(name) or "**" not in steps[: at + 1]]
    return "/".join(steps[min(goes_on) :]) if goes_on else None


def _is_whole_path(path: str, name: str) -> bool:
    steps = path.split("/")
    return len(steps) in _places_reached(steps, name, stay_at_end=False)


def _places_reached(steps: list[str], name: str, stay_at_end: bool) -> set[int]:
    """How many of a path's steps the parts of `name` can use up."""

    def with_empty_matches(places: set[int]) -> set[int]:
        for at, step in enumerate(steps):
            if at in places and step == "**":
                places.add(at + 1)
        return places

    places = with_empty_matches({0})
    for part in name.split("/"):
        following: set[int] = set()
        for at in places:
            if at == len(steps):
                following.update((at,) if stay_at_end else ())
            elif steps[at] == "**":
                following.add(at)
            elif _matcher((steps[at],))(part):
                following.add(at + 1)
        places = with_empty_matches(following)
    return places
