"""Everything that is done to SQL text, in order. Each pass edits the one tree of its tokens.

`dialect` adds syntax. `faults` mends what DataFusion gets wrong before it has a plan for the rules.
A pass runs only when the text has one of the words beside it, or when none are given.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from .brackets import Group
from .context import Context
from .dialect.column_case import respell_columns
from .dialect.earlier_results import substitute_aliases
from .dialect.far_timestamps import widen_far_timestamps
from .dialect.file_stems import resolve_file_stems
from .dialect.flattening import FLATTENING_WORDS, flatten_lists
from .dialect.from_first import add_missing_selects
from .dialect.functions.expand import expand_epochs, expand_functions
from .dialect.lacking import LACKING_WORDS, refuse_lacking_syntax
from .dialect.order_by_all import spell_out_all
from .dialect.result_names import name_results
from .dialect.same_names import mark_same_names
from .dialect.show import rewrite_show
from .dialect.spellings import respell
from .dialect.table_functions import register_table_functions
from .dialect.variants import cast_variant_columns, rewrite_variants
from .faults.distinct_from import bracket_distinct_from
from .faults.limit_values import compute_limits
from .faults.membership import mend_membership
from .faults.named_windows import expand_named_windows
from .faults.null_functions import spell_null_functions
from .faults.refusals import (
    refuse_correlations,
    refuse_misread_calls,
    refuse_misread_syntax,
    refuse_unnested_keys,
)
from .faults.shared_correlations import factor_correlations
from .faults.sort_positions import spell_out_positions
from .faults.subquery_results import hide_result_names, rename_compared_sets
from .faults.using_joins import spell_out_using
from .faults.written_dates import double_date_casts
from .long_lists import group_long_lists


def _each(edit: Callable[..., None]) -> Callable[..., None]:
    """Makes a pass of what edits one level of brackets. The inner levels go first."""

    def edit_all(statement: Group, *context: Context) -> None:
        for group in statement.groups():
            edit(group, *context)

    return edit_all


_OfText: TypeAlias = tuple[tuple[Callable[[Group], None], str], ...]
_InContext: TypeAlias = tuple[tuple[Callable[[Group, Context], None], str], ...]

ON_READING: _OfText = (
    (rewrite_show, "SHOW"),
    (add_missing_selects, "FROM"),
    (refuse_lacking_syntax, LACKING_WORDS),
    (name_results, ""),
    (respell, ""),
    (flatten_lists, FLATTENING_WORDS),
    (expand_functions, ""),
    (widen_far_timestamps, "TIMESTAMP TIMESTAMPTZ"),
    (refuse_misread_syntax, "SIMILAR TABLESAMPLE SAMPLE"),
    (_each(refuse_misread_calls), "ORDER DISTINCT IGNORE"),
    (_each(bracket_distinct_from), "DISTINCT"),
    (expand_named_windows, "WINDOW"),
    (_each(spell_out_positions), "ORDER"),
    (_each(group_long_lists), "AND OR"),
)
"""Once for a statement, however often it runs."""

BEFORE_TABLES: _InContext = (
    (rewrite_variants, ""),
    (register_table_functions, "FROM DESCRIBE DESC"),
    (_each(compute_limits), "LIMIT OFFSET"),
)
"""After these, DataFusion's parser says which tables the text names."""

WITH_TABLES: _InContext = (
    (resolve_file_stems, "."),
    (expand_epochs, "EPOCH_MS"),
    (cast_variant_columns, ":: CAST TRY_CAST"),
    (respell_columns, ""),
    (substitute_aliases, "AS"),
    (spell_out_using, "USING NATURAL"),
    (mark_same_names, ","),
    (_each(spell_out_all), "ALL"),
    (double_date_casts, "DATE"),
    (spell_null_functions, "IFNULL NVL NVL2"),
)
"""After these, the text is planned."""

WITH_DRAFT: _InContext = (
    (refuse_unnested_keys, "UNNEST"),
    (refuse_correlations, ""),
    (_each(factor_correlations), "OR"),
    (mend_membership, "IN"),
    (hide_result_names, "EXISTS IN ANY SOME ALL"),
    (_each(rename_compared_sets), "ANY SOME ALL"),
)
"""These read that plan. If they change the text, it is planned once more."""


def run(passes: Sequence[tuple[Callable[..., None], str]], tree: Group, *context: Any) -> None:
    words = None
    for rewrite, triggers in passes:
        if triggers and words is None:
            words = tree.keywords()
        if not triggers or (words and not words.isdisjoint(triggers.split())):
            rewrite(tree, *context)
            words = None
