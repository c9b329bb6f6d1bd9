"""The models of `auto`, each of which predicts one column."""

from collections import Counter
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from foldwise.imputation.auto.blending import Candidate, blend_candidates, fit_blend_weights, is_consistently_better
from foldwise.imputation.auto.block_model import (
    MAX_BLENDED_COUNT,
    MAX_DONOR_COUNT,
    BlockModel,
    ColumnExamples,
    ColumnRows,
)
from foldwise.imputation.auto.category_means import CategoryMeans
from foldwise.imputation.auto.correction import BoostedCorrection, CorrectionInput
from foldwise.imputation.auto.linear import LinearPrediction
from foldwise.imputation.auto.neighbors import Neighbors

# A column with more categories is predicted by a vote.
MAX_BLENDED_CLASS_COUNT = 32
# The powers of the inverse distance by which neighbors are weighted: nearly alike, or nearly the nearest alone.
WIDE_POWER = 1
NARROW_POWER = 4
MIN_NAMED_WEIGHT = 0.15
# A blend that is not consistently better than the mean is shrunk to this share.
UNCONFIRMED_BLEND_WEIGHT = 0.4
MIN_Z_SCORE = 1.5


class ColumnModel(Protocol):
    """Predicts one feature of a block."""

    def fit_predict(self, examples: ColumnExamples, rng: np.random.Generator) -> np.ndarray:
        """Fit the model, and return its values for the first `MAX_BLENDED_COUNT` examples.

        Those of the validation folds are out of sample.
        """

    def predict(self, rows: ColumnRows) -> np.ndarray:
        """Return the value to impute in each row."""

    def list_methods(self) -> list[str]:
        """Return the names of the methods that the prediction mostly consists of."""


def create_column_model(block: BlockModel, feature_index: int) -> ColumnModel:
    """Return an unfitted model for a feature of `block`."""
    if block.targets[feature_index].output_count > MAX_BLENDED_CLASS_COUNT:
        return VotingModel(block, feature_index)
    return BlendedModel(block, feature_index)


class _RowPredictions(NamedTuple):
    """The candidates that read only a row's own values, and the features that the booster gets from them."""

    candidates: list[Candidate]
    linear_prediction: np.ndarray
    features: np.ndarray


class BlendedModel:
    """Blends the mean, the linear predictions and the neighbors, then the group's other rows, and boosts that."""

    def __init__(self, block: BlockModel, feature_index: int) -> None:
        self.block = block
        self.feature_index = feature_index
        self.target = block.targets[feature_index]

    def fit_predict(self, examples: ColumnExamples, rng: np.random.Generator) -> np.ndarray:
        linear = self._fit_donors(examples.take_first(MAX_DONOR_COUNT), rng).take_first(MAX_BLENDED_COUNT)
        blended = examples.take_first(MAX_BLENDED_COUNT)
        expected = self.target.encode_values(blended.values)
        row_predictions = self._predict_from_rows(blended.rows, linear, blended.folds)
        self._fit_row_weights(row_predictions.candidates, expected, blended)
        candidates = self._fit_panel_weights(row_predictions, expected, blended)

        self.correction = BoostedCorrection(self.target, self.block.nominal_indices)
        direct = self.correction.fit_direct_booster(
            self.block.tree_encoder.transform(examples.rows.matrix[examples.fit_mask], np.float32),
            self.target.encode_values(examples.values[examples.fit_mask]),
            examples.folds[examples.fit_mask],
        )
        inputs = self._create_correction_input(blended.rows, row_predictions, candidates)
        fit_mask = blended.fit_mask
        fit_inputs = CorrectionInput(*[array[fit_mask] for array in inputs])
        predictions = inputs.blend
        predictions[fit_mask] = self.correction.fit_predict(
            fit_inputs, direct[: fit_mask.sum()], expected[fit_mask], blended.folds[fit_mask]
        )
        return self.target.decode_predictions(predictions)

    def _fit_donors(self, donors: ColumnExamples, rng: np.random.Generator) -> LinearPrediction:
        """Store what neighbors and category means are computed from, and return the donors' linear prediction."""
        rows = donors.rows
        linear = self.block.linear_model.predict_feature(rows.matrix, self.feature_index, rows.folds)
        expected = self.target.encode_values(donors.values)
        self.mean = expected.mean(axis=0)
        self.neighbor_index = self.block.create_neighbor_index(self.feature_index, donors, rng)
        self.donor_values = np.hstack([expected, expected - linear.mean_prediction])
        self.category_means = [
            CategoryMeans(rows.matrix, index, self.donor_values, donors.folds)
            for index in self.block.find_key_indices(self.feature_index)
        ]
        return linear

    def _fit_row_weights(self, candidates: list[Candidate], expected: np.ndarray, examples: ColumnExamples) -> None:
        self.row_weights = fit_blend_weights(candidates, expected, examples.fit_mask)
        blend = blend_candidates(candidates, self.row_weights)
        if not is_consistently_better(blend, self.mean, expected, examples.folds, MIN_Z_SCORE):
            # Among many predictors, some fit the training rows by chance. The first candidate is the mean.
            self.row_weights *= UNCONFIRMED_BLEND_WEIGHT
            self.row_weights[0] += 1 - UNCONFIRMED_BLEND_WEIGHT

    def _fit_panel_weights(
        self, row_predictions: _RowPredictions, expected: np.ndarray, examples: ColumnExamples
    ) -> list[Candidate]:
        """Weight the result of `_add_panel_candidates`, and return it."""
        if examples.rows.panel is not None:
            self.median_distance = float(pd.Series(examples.rows.panel.distances).median())
        candidates = self._add_panel_candidates(row_predictions, examples.rows)
        self.panel_weights = fit_blend_weights(candidates, expected, examples.fit_mask)
        self.method_weights = Counter[str]()
        all_weights = [*self.row_weights * self.panel_weights[0], *self.panel_weights[1:]]
        for candidate, weight in zip([*row_predictions.candidates, *candidates[1:]], all_weights, strict=True):
            self.method_weights[candidate.method] += weight
        return candidates

    def predict(self, rows: ColumnRows) -> np.ndarray:
        linear = self.block.linear_model.predict_feature(rows.matrix, self.feature_index, rows.folds)
        row_predictions = self._predict_from_rows(rows, linear, folds=None)
        candidates = self._add_panel_candidates(row_predictions, rows)
        inputs = self._create_correction_input(rows, row_predictions, candidates)
        return self.target.decode_predictions(self.correction.predict(inputs))

    def list_methods(self) -> list[str]:
        methods = [name for name, weight in self.method_weights.most_common() if weight >= MIN_NAMED_WEIGHT]
        return [*methods, *self.correction.list_methods()]

    def _predict_from_rows(
        self, rows: ColumnRows, linear: LinearPrediction, folds: np.ndarray | None
    ) -> _RowPredictions:
        """Create the candidates. Training rows have `folds`, and their own values are left out."""
        linear_model = self.block.linear_model
        scores = linear_model.compute_scores(rows.matrix)
        neighbors = self.neighbor_index.find_neighbors(scores, folds)
        wide_mean, wide_residual = np.hsplit(neighbors.average_values(self.donor_values, WIDE_POWER), 2)
        narrow_mean, narrow_residual = np.hsplit(neighbors.average_values(self.donor_values, NARROW_POWER), 2)
        # It is near 1 if one donor is much nearer than the others, as for a row with a near-duplicate.
        confidence = (1 - neighbors.relative_distances[:, :1]) ** 2
        linear_prediction = linear.mean_prediction
        candidates = [
            Candidate("mean", np.broadcast_to(self.mean, wide_mean.shape)),
            *linear.candidates,
            Candidate("knn", wide_mean, is_booster_feature=True),
            Candidate("knn", narrow_mean, is_booster_feature=True),
            Candidate("knn", linear_prediction + wide_residual),
            Candidate("knn", linear_prediction + narrow_residual),
            Candidate("knn", confidence * narrow_mean + (1 - confidence) * linear_prediction),
        ]
        for means in self.category_means:
            candidates += means.create_candidates(rows.matrix, linear_prediction, folds)
        features = np.hstack([confidence, linear.scores[:, ~linear_model.is_indicator]])
        return _RowPredictions(candidates, linear_prediction, features)

    def _add_panel_candidates(self, row_predictions: _RowPredictions, rows: ColumnRows) -> list[Candidate]:
        """Return the blend of `row_predictions`, followed by any candidates of the panel."""
        blend = blend_candidates(row_predictions.candidates, self.row_weights)
        candidates = [Candidate("blend", blend)]
        if rows.panel is not None:
            linear_prediction = row_predictions.linear_prediction
            candidates += rows.panel.create_candidates(self.target, blend, linear_prediction, self.median_distance)
        return candidates

    def _create_correction_input(
        self, rows: ColumnRows, row_predictions: _RowPredictions, candidates: list[Candidate]
    ) -> CorrectionInput:
        """Derive the booster's features: expected scores, the blend, and how the basic candidates differ from it."""
        blend = blend_candidates(candidates, self.panel_weights)
        # Only a numeric column's booster reads them, so the first output is enough.
        blocks = [row_predictions.features, blend[:, :1]]
        for candidate in [*row_predictions.candidates, *candidates]:
            if candidate.is_booster_feature:
                blocks.append((candidate.predictions - blend)[:, :1])
        if rows.panel is not None:
            blocks.append(rows.panel.get_booster_features())
        values = self.block.tree_encoder.transform(rows.matrix, np.float32)
        return CorrectionInput(values, np.hstack(blocks, dtype=np.float32), blend)


class VotingModel:
    """For many categories: the most accurate of the mode, the neighbors' votes and the group's other rows."""

    def __init__(self, block: BlockModel, feature_index: int) -> None:
        self.block = block
        self.feature_index = feature_index

    def fit_predict(self, examples: ColumnExamples, rng: np.random.Generator) -> np.ndarray:
        donors = examples.take_first(MAX_DONOR_COUNT)
        self.neighbor_index = self.block.create_neighbor_index(self.feature_index, donors, rng)
        self.donor_codes = donors.values.copy()
        examples = examples.take_first(MAX_BLENDED_COUNT)
        candidates = self._create_candidates(examples.rows, examples.folds)
        accuracies = [np.mean(item.predictions == examples.values, where=examples.fit_mask) for item in candidates]
        self.candidate_index = int(np.argmax(accuracies))
        self.method = candidates[self.candidate_index].method
        return candidates[self.candidate_index].predictions

    def predict(self, rows: ColumnRows) -> np.ndarray:
        return self._create_candidates(rows, folds=None)[self.candidate_index].predictions

    def list_methods(self) -> list[str]:
        return [self.method]

    def _create_candidates(self, rows: ColumnRows, folds: np.ndarray | None) -> list[Candidate]:
        """Return candidates whose predictions are category codes."""
        scores = self.block.linear_model.compute_scores(rows.matrix)
        neighbors = self.neighbor_index.find_neighbors(scores, folds)
        wide_vote = self._count_votes(neighbors, WIDE_POWER)
        candidates = [
            Candidate("mean", np.full(len(scores), self.block.targets[self.feature_index].baseline)),
            Candidate("knn", wide_vote),
            Candidate("knn", self._count_votes(neighbors, NARROW_POWER)),
        ]
        if rows.panel is not None:
            statistics = rows.panel.values
            for method, codes in [("group_mean", statistics.group_mean), ("interpolate", statistics.interpolated)]:
                candidates.append(Candidate(method, np.where(np.isnan(codes), wide_vote, codes)))
        return candidates

    def _count_votes(self, neighbors: Neighbors, power: int) -> np.ndarray:
        """Return the code with the largest total weight among each row's neighbors."""
        codes = self.donor_codes[neighbors.indices]
        weights = neighbors.relative_distances**-power
        totals = np.column_stack([(weights * (codes == column[:, None])).sum(axis=1) for column in codes.T])
        return np.asarray(codes[np.arange(len(codes)), totals.argmax(axis=1)])
