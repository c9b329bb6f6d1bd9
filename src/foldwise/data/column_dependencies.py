"""The columns that must be read in order to compute other columns of the merged table."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from foldwise.config.data import DataConfig
from foldwise.config.imputation_rules import ImplicationRule, ImputationRule, LookupRule, SplitRule
from foldwise.data.joins.sources import SourceSchema


def find_required_columns(
    names: Iterable[str],
    config: DataConfig,
    *,
    keyed_sources: Sequence[SourceSchema] = (),
    nested_sources: Sequence[SourceSchema] = (),
) -> set[str]:
    """Return `names` and the columns that they depend on, through `fills`, derived features and joins.

    Parameters
    ----------
    names : iterable of str
        Columns of the merged table, or derived features.
    config : DataConfig
        The data config of training.
    keyed_sources : sequence of SourceSchema, default=()
        The side tables that are joined on their key. Their columns depend on that key, and on their cutoff.
    nested_sources : sequence of SourceSchema, default=()
        The side tables whose rows are nested in the rows that they belong to, and so need no key. The columns of any
        other table are taken as given.
    """
    value_inputs: dict[str, set[str]] = defaultdict(set)
    for rule in config.fills if config.certain_fills else []:
        output_names, input_names = _get_rule_columns(rule)
        for name in output_names:
            value_inputs[name].update(input_names)
    for feature in config.features:
        value_inputs[feature.name].update(feature.of)

    join_inputs: dict[str, set[str]] = defaultdict(set)
    for source in [*keyed_sources, *nested_sources]:
        if source.cutoff_column:
            for name in source.output_names:
                join_inputs[name].add(source.cutoff_column)
    for source in keyed_sources:
        key_name = config.get_join_key(source.file_config)
        if key_name is None or key_name == config.id:
            continue
        for name in source.output_names:
            join_inputs[name].add(key_name)
            if not source.cutoff_column:  # a lookup applies again once a rule has imputed its key
                value_inputs[name].add(key_name)
    # The joins precede the rules, so a column that only a join reads is needed as it is given.
    return _find_reachable(_find_reachable(names, value_inputs), join_inputs)


def _get_rule_columns(rule: ImputationRule) -> tuple[Collection[str], Collection[str]]:
    """Return the columns that `rule` imputes, and those that it reads for them."""
    match rule:
        case ImplicationRule():
            return [*rule.then, *rule.otherwise], rule.when
        case LookupRule():
            return [rule.lookup], rule.by
        case SplitRule():
            return rule.into, [rule.split]
        case _:
            return rule.solve or rule.column_names, rule.column_names


def _find_reachable(names: Iterable[str], inputs_by_name: dict[str, set[str]]) -> set[str]:
    reached_names = set(names)
    pending_names = list(reached_names)
    while pending_names:
        new_names = inputs_by_name[pending_names.pop()] - reached_names
        reached_names |= new_names
        pending_names += new_names
    return reached_names
