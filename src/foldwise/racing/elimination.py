"""One round of one half's race."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np

from foldwise.comparison.contributions import ContributionsByMetric, ScoreContributions
from foldwise.comparison.criteria import create_criteria
from foldwise.comparison.differences import Criterion, PairedComparison, get_ranking_criterion
from foldwise.comparison.paired_tests import compare_pair
from foldwise.config.axes import parse_pipeline_name
from foldwise.ensemble.selector import ENSEMBLE_STRATEGY, EnsembleSelector
from foldwise.metrics.base import Metric
from foldwise.model_selection.folds import Folds
from foldwise.model_selection.out_of_fold import OutOfFoldPredictions
from foldwise.racing.halves import select_half
from foldwise.racing.state import Elimination

# The two-sided level of the test by each criterion. Both halves must pass it, on rows that are independent.
ELIMINATION_ALPHA = 0.02
# With fewer rows or groups in a half, or fewer rows outside its largest class, the standard errors are unreliable.
MIN_BLOCK_COUNT = 50
MIN_MINORITY_ROW_COUNT = 15


@dataclass
class Entrant:
    """A pipeline that is still in the race.

    Attributes
    ----------
    y_score : ndarray of shape (n_samples, n_outputs)
        Its uncalibrated output for the test rows of its fits so far, concatenated.
    stores_rows : bool
        Whether a fitted step holds whole training rows.
    """

    y_score: np.ndarray
    stores_rows: bool


@dataclass
class Eliminator:
    """The rule by which pipelines are eliminated. `select_ensemble` and `create_criteria` document the parameters.

    A pipeline is eliminated if a leader is significantly better by the verdict's criteria, and by more than the
    margin. The leaders, the best pipeline of each imputer and the pipelines of the final model are kept.
    """

    folds: Folds
    _: KW_ONLY
    metric: Metric
    strategy: str
    max_size: int
    tune_decisions: bool
    allow_training_rows: bool
    margin: float | None
    seed: int

    def find_eliminations(
        self, entrants: Mapping[str, Entrant], *, half_index: int, fit_count: int
    ) -> dict[str, Elimination]:
        """Return the `entrants` that the half at `half_index` eliminates after `fit_count` folds, by name."""
        if not entrants or not can_stop_after(self.folds, fit_count):
            return {}
        half_folds, mask = select_half(self.folds, half_index=half_index, fit_count=fit_count, seed=self.seed)
        [(_, row_indices)] = half_folds.splits
        if not self._has_sufficient_rows(row_indices):
            return {}

        candidates = {
            name: self._fit_decision_rule(entrant.y_score[mask], row_indices) for name, entrant in entrants.items()
        }
        criteria = create_criteria(
            self.folds.task,
            self.folds.y[row_indices],
            self.metric,
            sample_weight=self.folds.get_weights(row_indices),
            tune_decisions=self.tune_decisions,
            margin=self.margin,
        )
        contributions = self._compute_contributions(candidates, row_indices, criteria)
        leaders = list(dict.fromkeys(_rank_pipelines(contributions, criterion)[0] for criterion in criteria))
        ranked_names = _rank_pipelines(contributions, get_ranking_criterion(criteria))
        best_by_imputer = {parse_pipeline_name(name)["imputer"]: name for name in reversed(ranked_names)}
        kept_names = {*leaders, *best_by_imputer.values(), *self._select_members(entrants, candidates, half_folds)}

        eliminations = {}
        for name in entrants:
            if name not in kept_names and (defeat := _find_clear_defeat(name, leaders, contributions, criteria)):
                leader, criterion = defeat
                eliminations[name] = Elimination(fit_count=fit_count, leader=leader, metric_title=criterion.title)
        return eliminations

    def _has_sufficient_rows(self, row_indices: np.ndarray) -> bool:
        blocks, *_ = self.folds.splitter.assign_blocks(row_indices)
        if len(np.unique(blocks)) < MIN_BLOCK_COUNT:
            return False
        minority_count = len(row_indices) - np.bincount(self.folds.splitter.strata[row_indices]).max()
        return bool(minority_count >= MIN_MINORITY_ROW_COUNT)

    def _fit_decision_rule(self, y_score: np.ndarray, row_indices: np.ndarray) -> OutOfFoldPredictions:
        """Fit the decision rule on the rows that it is then scored on, which favors every pipeline about equally."""
        rule = self.folds.task.predictor.fit_decision_rule(
            y_score,
            self.folds.y[row_indices],
            self.metric if self.tune_decisions else None,
            sample_weight=self.folds.get_weights(row_indices),
        )
        return OutOfFoldPredictions(y_scores=[y_score], fold_decision_rules=[rule], decision_rule=rule)

    def _compute_contributions(
        self, candidates: Mapping[str, OutOfFoldPredictions], row_indices: np.ndarray, criteria: Sequence[Criterion]
    ) -> dict[str, ContributionsByMetric]:
        criterion_names = {criterion.name for criterion in criteria}
        metrics = [item for item in self.folds.task.metrics.list_compared(self.metric) if item.name in criterion_names]
        y = self.folds.y[row_indices]
        block_assignments = self.folds.splitter.assign_blocks(row_indices)
        sample_weight = self.folds.get_weights(row_indices)

        contributions: dict[str, ContributionsByMetric] = {}
        for name, candidate in candidates.items():
            predictions = candidate.predict_folds()
            contributions[name] = {
                metric.name: ScoreContributions.from_rows(
                    metric, y, predictions, block_assignments=block_assignments, sample_weight=sample_weight
                )
                for metric in metrics
            }
        return contributions

    def _select_members(
        self, entrants: Mapping[str, Entrant], candidates: dict[str, OutOfFoldPredictions], half_folds: Folds
    ) -> Collection[str]:
        """Return the pipelines that the final model would have on these rows. The best one is a leader already."""
        if self.strategy != ENSEMBLE_STRATEGY:
            return [self.strategy]
        if not self.allow_training_rows:
            candidates = {
                name: item for name, item in candidates.items() if not entrants[name].stores_rows
            } or candidates
        selector = EnsembleSelector(
            candidates, half_folds, metric=self.metric, tune_decisions=self.tune_decisions, max_size=self.max_size
        )
        return selector.fit_ensemble().weights.keys()


def can_stop_after(folds: Folds, fit_count: int) -> bool:
    """Return whether the first repeat has further fits after `fit_count`, and its first ones can rank pipelines.

    Time-ordered folds cannot: their first training sets are small, and their test sets are the oldest. Nor can folds
    that lack a class, since a macro average then omits it.
    """
    if folds.splitter.times is not None or fit_count >= folds.fits_per_repeat:
        return False
    strata = folds.splitter.strata
    first_indices = folds.get_test_indices(range(fit_count * folds.splits_per_fit))
    return set(strata[first_indices]) == set(strata[folds.scored_indices])


def _rank_pipelines(contributions: Mapping[str, ContributionsByMetric], criterion: Criterion) -> list[str]:
    """Return the names, best first. An undefined score comes last."""
    scores = np.array([by_metric[criterion.name].signed_score for by_metric in contributions.values()])
    names = list(contributions)
    return [names[index] for index in np.argsort(-scores, kind="stable")]


def _find_clear_defeat(
    name: str,
    leaders: Sequence[str],
    contributions: Mapping[str, ContributionsByMetric],
    criteria: Sequence[Criterion],
) -> tuple[str, Criterion] | None:
    """Return a leader that is significantly better than pipeline `name` by more than the margin, with the criterion.

    A primary metric with more variance than the ranking criterion can only prevent that. With a few rows per class and
    tuned decisions, macro F1 differs by far more than its estimated standard error.
    """
    precise_criteria = criteria[criteria.index(get_ranking_criterion(criteria)) :]
    for leader in leaders:
        sides = {leader: contributions[leader], name: contributions[name]}
        pair = PairedComparison(compare_pair(sides, criteria, ELIMINATION_ALPHA * len(criteria)))
        if pair.winner != leader:
            continue
        for difference in pair.deciding_differences:
            criterion = difference.criterion
            if criterion in precise_criteria and difference.leader == leader and difference.value > criterion.margin:
                return leader, criterion
    return None
