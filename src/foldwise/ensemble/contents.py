"""The inventory of the data that a final model stores besides its parameters."""

from collections.abc import Iterable
from pathlib import Path

from foldwise.config.tables import SideTableConfig
from foldwise.data.anonymity import names_entities
from foldwise.data.imputation_rules import CompiledLookup
from foldwise.data.personal_columns import has_personal_columns
from foldwise.data.redaction import TrainingValues
from foldwise.ensemble.model import FinalModel
from foldwise.ensemble.summary import ModelContents, StoredLookup
from foldwise.features.encoders import HighCardinalityEncoder
from foldwise.features.text_encoder import TextEncoder

# A lookup with more keys per training row describes single rows.
MAX_KEYS_PER_ROW = 0.5


def list_model_contents(model: FinalModel, training: TrainingValues) -> ModelContents:
    """List the lookups, the category names, the hashed categories and the n-grams in `model`."""
    preprocessor = model.data_preprocessor
    lookups = [
        rule for rule in [*preprocessor.lookups_, *preprocessor.imputation_rules_] if isinstance(rule, CompiledLookup)
    ]
    columns = preprocessor.auxiliary_columns_ | preprocessor.input_columns_
    encoders = [*pipeline["encoder"].encoders_ for pipeline in model.preprocessors.values()]
    return ModelContents(
        lookups=[_summarize_lookup(lookup, training) for lookup in lookups if len(lookup.table)],
        category_names=_omit_zeros((name, len(column.categories)) for name, column in columns.items()),
        hashed_categories=_omit_zeros(
            (str(encoder.column_name), len(encoder.digests))
            for encoder in encoders
            if isinstance(encoder, HighCardinalityEncoder)
        ),
        words=_omit_zeros(
            (str(encoder.column_name), encoder.ngram_count) for encoder in encoders if isinstance(encoder, TextEncoder)
        ),
    )


def _omit_zeros(counts: Iterable[tuple[str, int]]) -> dict[str, int]:
    return {name: count for name, count in counts if count}


def _summarize_lookup(lookup: CompiledLookup, training: TrainingValues) -> StoredLookup:
    if isinstance(lookup.config, SideTableConfig):
        name = Path(lookup.config.file).name
    else:
        name = f"the lookup rule for {lookup.config.lookup!r}"
    key_count = len(training.frame[lookup.key_names].dropna().drop_duplicates())
    has_entity_keys = (
        names_entities(lookup.key_names, training.group_column)
        or key_count > MAX_KEYS_PER_ROW * len(training.frame)
        or has_personal_columns(lookup.table, lookup.key_names)
    )
    return StoredLookup(
        name=name,
        key=lookup.key_names,
        row_count=len(lookup.table),
        columns=lookup.output_names,
        has_entity_rows=bool(lookup.config.embed) and has_entity_keys,
    )
