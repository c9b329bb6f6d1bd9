"""Groups of rows whose free text is nearly the same, such as reposts and edited copies."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from foldwise.data.grouping import merge_partitions
from foldwise.features.inner_folds import InnerFolds
from foldwise.features.text_encoder import TextEncoder
from foldwise.features.text_similarity import link_similar_texts
from foldwise.validation.groups import GroupStructure, round_seen_fraction, sample_groups
from foldwise.validation.measurement import measure_group_effect
from foldwise.validation.row_groups import MIN_NEW_ROW_COUNT
from foldwise.validation.rows import LabelledRows, Rows

MIN_LINKED_FRACTION = 0.05


def find_similar_text_groups(
    rows: LabelledRows, new_rows: Rows | None, known_structures: Sequence[GroupStructure]
) -> GroupStructure | None:
    """Return the groups of nearly the same free text, if some are beyond `known_structures` and they have an effect."""
    names = [column.name for column in rows.feature_columns if column.type == "text"]
    if not names:
        return None
    texts = _join_texts(rows.frame, names)
    codes = link_similar_texts(texts)
    is_linked = np.bincount(codes)[codes] > 1
    if _compute_novel_fraction(codes, known_structures) < MIN_LINKED_FRACTION:
        return None
    indices = sample_groups(codes)
    features = _encode_texts(rows.features.iloc[indices], names)
    effect = measure_group_effect(features, rows.targets[indices], np.unique_inverse(codes[indices]).inverse_indices)
    if not effect.is_material_for_similar_rows:
        return None

    seen_fraction = None
    if new_rows is not None and len(new_rows.frame) >= MIN_NEW_ROW_COUNT:
        joint_codes = link_similar_texts(pd.concat([texts, _join_texts(new_rows.frame, names)]))
        is_seen = np.isin(joint_codes[len(texts) :], joint_codes[: len(texts)])
        seen_fraction = round_seen_fraction(is_seen.mean() / is_linked.mean())
    return GroupStructure(
        codes=codes,
        effect=effect,
        members="rows with nearly the same text",
        seen_scope="have nearly the same text as a training row",
        unseen_scope="have a new text",
        is_entity=True,
        seen_fraction=seen_fraction,
    )


def _compute_novel_fraction(codes: np.ndarray, known_structures: Sequence[GroupStructure]) -> float:
    """Return the fraction of the rows whose group in `codes` spans several of the known entities."""
    entity_codes = [structure.codes for structure in known_structures if structure.is_entity]
    known_codes = pd.Series(merge_partitions([np.arange(len(codes)), *entity_codes]))
    return float((known_codes.groupby(codes).transform("nunique") > 1).mean())


def _join_texts(frame: pd.DataFrame, names: list[str]) -> pd.Series:
    first_texts, *other_texts = (frame[name].astype("str").fillna("") for name in names)
    return first_texts.str.cat(other_texts, sep=" ") if other_texts else first_texts


def _encode_texts(features: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Replace each text column by its length and its SVD components."""
    folds = InnerFolds(features, random_state=0)
    covariates = np.zeros((len(features), 0))
    blocks = [
        pd.DataFrame(TextEncoder(name).fit_transform(features, None, covariates, folds), index=features.index)
        for name in names
    ]
    return pd.concat([features.drop(columns=names), *blocks], axis=1, ignore_index=True)
