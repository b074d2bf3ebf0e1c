"""The rules that keep DataFusion's faults from a plan, whatever its format was.

docs/internals/planning.md says how to add one.
"""

from . import (
    additions,
    aggregates,
    bag_operations,
    casts,
    dates,
    hidden_keys,
    in_lists,
    limits,
    optimizer,
    overflow,
    simplifier,
    variant_guards,
    variant_types,
    windows,
    zeros,
)
from .base import Effects, Rule, apply

RULES: tuple[Rule, ...] = (
    # SQL that we add
    additions.lengths,
    additions.type_names,
    additions.json_inputs,
    additions.modes,
    additions.flattenings,
    # Variants, which the engine takes for structs
    variant_types.variant_casts,
    variant_types.any_type_to_variant,
    variant_types.variant_storage,
    variant_types.variant_order,
    variant_types.equal_variants,
    variant_types.grouped_variants,
    # What users do not mean
    dates.integers_beside_dates,
    dates.integers_with_formats,
    dates.foreign_patterns,
    dates.parsed_timestamps,
    # Expressions
    simplifier.single_draws,
    casts.correlated_casts,
    casts.lossy_casts,
    casts.integer_divisions,
    zeros.negative_zeros,
    in_lists.folded_lists,
    in_lists.merged_lists,
    simplifier.constants_on_the_left,
    simplifier.decimal_remainders,
    simplifier.logarithms,
    simplifier.lost_nulls,
    simplifier.far_years,
    simplifier.constant_subjects,
    simplifier.later_groups,
    simplifier.empty_subqueries,
    overflow.checked_arithmetic,
    # Aggregates and windows
    aggregates.repeated_sort_keys,
    aggregates.distinct_constants,
    aggregates.distinct_arrays,
    aggregates.grouped_correlations,
    aggregates.float_extremes,
    aggregates.truth_tests,
    overflow.checked_sums,
    windows.sliding_xors,
    windows.running_values,
    # Plans
    optimizer.joins_on_equal_nulls,
    optimizer.sorts_above_unnest,
    bag_operations.bag_operations,
    hidden_keys.padded_keys,
    limits.nested_sort_keys,
    hidden_keys.grouping_set_keys,
    windows.trailing_ranges,
    limits.filtered_totals,
    limits.inner_offsets,
    # Last, since they change the shape of conditions
    variant_guards.short_circuits,
    variant_guards.guarded_filters,
    variant_guards.guarded_joins,
)

__all__ = ["RULES", "Effects", "Rule", "apply"]
