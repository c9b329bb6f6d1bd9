"""Selection of the column combinations that are worth verifying, from a few rows of each."""

import heapq
import itertools
from collections.abc import Iterable

import numpy as np

from foldwise.imputation.rules.evidence import MAX_CANDIDATE_COUNT, MIN_SUPPORT
from foldwise.imputation.rules.table import EncodedTable

# The number of rows, or of row pairs, on which a candidate must have no exception.
BLOCK_SIZE = 40
# The number of most frequent values of a column that are screened as conditions.
MAX_CONDITION_COUNT = 50
# A condition whose rule cannot reach this evidence is not verified.
MIN_POTENTIAL_EVIDENCE = 3
MIN_AGREEMENT_COUNT = 5
# Keys of two columns are screened on this many rows, among this many columns with the fewest distinct values.
COMPOSITE_ROW_COUNT = 1000
MAX_COMPOSITE_COLUMN_COUNT = 30

# The key columns, and the column that they may determine.
Candidate = tuple[tuple[int, ...], int]


def screen_implications(table: EncodedTable) -> list[Candidate]:
    """Return the pairs whose target is constant in a block of rows with equal, lowest or highest keys."""
    value_counts = [table.count_values(column) for column in range(table.column_count)]
    targets = np.flatnonzero([counts.max() >= MIN_SUPPORT / 2 for counts in value_counts])
    if not len(targets):
        return []
    target_codes = _convert_to_floats(table.codes[:, targets])
    offsets = np.cumsum([0, *(len(value_counts[target]) for target in targets[:-1])])
    counts = np.concatenate([value_counts[target] for target in targets])
    surprisals = np.concatenate([-np.log(value_counts[target] / value_counts[target].sum()) for target in targets])
    scores = np.zeros((table.column_count, len(targets)), dtype=np.float32)
    for key in range(table.column_count):
        blocks, max_supports = _select_blocks(table, key, value_counts[key])
        block_codes = target_codes[blocks]
        lowest_codes = np.fmin.reduce(block_codes, axis=1)
        block_indices, target_indices = np.nonzero(lowest_codes == np.fmax.reduce(block_codes, axis=1))
        value_indices = offsets[target_indices] + lowest_codes[block_indices, target_indices].astype(int)
        potentials = np.minimum(max_supports[block_indices], counts[value_indices]) * surprisals[value_indices]
        block_scores = np.where(potentials >= MIN_POTENTIAL_EVIDENCE, surprisals[value_indices], 0)
        np.maximum.at(scores[key], target_indices, block_scores)
    scores[targets, np.arange(len(targets))] = 0
    keys, target_indices = np.nonzero(scores)
    best_indices = np.argsort(-scores[keys, target_indices], kind="stable")[:MAX_CANDIDATE_COUNT]
    return sorted(((int(keys[index]),), int(targets[target_indices[index]])) for index in best_indices)


def _select_blocks(table: EncodedTable, key: int, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return row indices of shape (n_blocks, BLOCK_SIZE), and the maximum support of each block's condition."""
    row_count = counts.sum()
    sorted_rows = np.argsort(table.codes[:, key], kind="stable")[-row_count:]
    frequent_codes = np.argsort(-counts, kind="stable")[:MAX_CONDITION_COUNT]
    frequent_codes = frequent_codes[counts[frequent_codes] >= MIN_SUPPORT / 2]
    starts = (np.cumsum(counts) - counts)[frequent_codes]
    sizes = counts[frequent_codes]
    max_supports = sizes
    if not table.is_categorical[key]:
        tail_size = min(BLOCK_SIZE, row_count // 4)
        starts = np.append(starts, [0, row_count - tail_size])
        sizes = np.append(sizes, [tail_size, tail_size])
        max_supports = np.append(max_supports, [row_count, row_count])
    return sorted_rows[starts[:, None] + np.arange(BLOCK_SIZE) % np.maximum(sizes, 1)[:, None]], max_supports


def screen_dependencies(table: EncodedTable) -> list[Candidate]:
    """Return the keys of one or two columns, each with a target that is equal in row pairs with equal keys."""
    float_codes = _convert_to_floats(table.codes)
    value_counts = [table.count_values(column) for column in range(table.column_count)]
    collision_surprisals = np.array([-np.log(np.square(counts / counts.sum()).sum()) for counts in value_counts])
    columns = [column for column, counts in enumerate(value_counts) if counts.sum() - len(counts) >= MIN_SUPPORT]

    def score_targets(keys: tuple[int, ...], key_codes: np.ndarray) -> Iterable[tuple[float, Candidate]]:
        first_rows, second_rows = _pair_equal_rows(key_codes)
        differences = np.abs(float_codes[first_rows] - float_codes[second_rows])
        agreement_counts = (differences == 0).sum(axis=0)
        is_candidate = (agreement_counts >= MIN_AGREEMENT_COUNT) & ~(differences > 0).any(axis=0)
        is_candidate[list(keys)] = False
        scores = agreement_counts * collision_surprisals
        return ((scores[target], (keys, target)) for target in np.flatnonzero(is_candidate).tolist())

    single_keys = [column for column in columns if len(value_counts[column]) > 2]
    singles = heapq.nlargest(MAX_CANDIDATE_COUNT, (*score_targets((key,), table.codes[:, key]) for key in single_keys))
    columns.sort(key=lambda column: len(value_counts[column]))
    composites = []
    for keys in itertools.combinations(sorted(columns[:MAX_COMPOSITE_COLUMN_COUNT]), 2):
        key_codes = combine_codes(table.codes[:COMPOSITE_ROW_COUNT, keys])
        composites += [item for item in score_targets(keys, key_codes) if item[0] >= MIN_POTENTIAL_EVIDENCE]
    return [candidate for _, candidate in singles + heapq.nlargest(MAX_CANDIDATE_COUNT, composites)]


def combine_codes(codes: np.ndarray) -> np.ndarray:
    """Return one code for each row of `codes`, which has shape (n_rows, n_columns); -1 if a value is missing."""
    combined_codes = codes[:, 0].astype(np.int64)
    for column_codes in codes.T[1:]:
        is_missing = (combined_codes < 0) | (column_codes < 0)
        combined_codes = np.where(is_missing, -1, combined_codes * (column_codes.max(initial=0) + 1) + column_codes)
    return combined_codes


def _pair_equal_rows(key_codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices of at most about `4 * BLOCK_SIZE` pairs of rows with an equal key, spread over the keys."""
    sorted_rows = np.argsort(key_codes, kind="stable")
    sorted_codes = key_codes[sorted_rows]
    positions = np.flatnonzero((sorted_codes[1:] == sorted_codes[:-1]) & (sorted_codes[1:] >= 0))
    positions = positions[:: len(positions) // (4 * BLOCK_SIZE) + 1]
    return sorted_rows[positions], sorted_rows[positions + 1]


def _convert_to_floats(codes: np.ndarray) -> np.ndarray:
    """Return `codes` in row-major order, with NaN for -1."""
    float_codes = codes.astype(np.float32, order="C")
    float_codes[float_codes < 0] = np.nan
    return float_codes
