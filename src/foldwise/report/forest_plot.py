"""The forest plot of the first screen: each component's average difference from the reference of its axis."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from foldwise.comparison.differences import Criterion, ScoreDifference
from foldwise.comparison.marginal_means import MarginalMean, Standing
from foldwise.config.axes import parse_pipeline_name
from foldwise.report.blocks import EffectRow, EffectScale, PlottedInterval
from foldwise.report.glossary import get_value_label
from foldwise.utils.formatting import format_interval, format_number

# The fraction of an axis that is left empty at each end.
AXIS_PADDING = 0.04
REFERENCE_LABEL = "the reference"
SINGLE_COMPONENT_LABEL = "no alternative"


def select_drawn_differences(mean: MarginalMean) -> Sequence[ScoreDifference]:
    """Return the differences that the standing rests on: those that establish the winner, or else all of them."""
    pair = mean.pair
    if pair is None:
        return []
    if pair.winner is None:
        return pair.differences
    return [difference for difference in pair.deciding_differences if difference.leader == pair.winner]


def _get_improvement(difference: ScoreDifference, component: str) -> float:
    return difference.value if difference.leader == component else -difference.value


class DifferenceAxis:
    """The axis of one criterion, which spans its margin and each drawn interval of `marginal_means`."""

    def __init__(self, criterion: Criterion, marginal_means: Sequence[MarginalMean]) -> None:
        self.criterion = criterion
        bounds = [-criterion.margin, criterion.margin]
        for mean in marginal_means:
            if difference := self._find_difference(mean):
                improvement = _get_improvement(difference, mean.component)
                bounds += [improvement - difference.half_width, improvement + difference.half_width]
        self._center = (min(bounds) + max(bounds)) / 2
        self._span = (max(bounds) - min(bounds)) / (1 - 2 * AXIS_PADDING) or 1

    def _find_difference(self, mean: MarginalMean) -> ScoreDifference | None:
        differences = select_drawn_differences(mean)
        return next((item for item in differences if item.criterion.name == self.criterion.name), None)

    def _get_position(self, improvement: float) -> float:
        return 0.5 + (improvement - self._center) / self._span

    def build_scale(self) -> EffectScale:
        """Return the positions of zero and of the margin."""
        margin = self.criterion.margin
        return EffectScale(self.criterion.title, *map(self._get_position, (0, -margin, margin)))

    def build_interval(self, mean: MarginalMean) -> PlottedInterval | None:
        """Return the interval of `mean`, a point at zero for the reference, or None if it is not drawn on this axis."""
        if mean.standing is Standing.RECOMMENDED:
            zero = self._get_position(0)
            return PlottedInterval(zero, zero, zero, REFERENCE_LABEL)
        difference = self._find_difference(mean)
        if difference is None:
            return None
        improvement = _get_improvement(difference, mean.component)
        low = improvement - difference.half_width
        high = improvement + difference.half_width
        text = f"improvement in {self.criterion.title}: {format_interval(improvement, low, high)}"
        return PlottedInterval(self._get_position(low), self._get_position(improvement), self._get_position(high), text)


def describe_standing(mean: MarginalMean) -> str:
    """Return a phrase such as "worse by 0.025 in log loss"."""
    if mean.standing is Standing.RECOMMENDED:
        return REFERENCE_LABEL
    label = get_value_label(mean.standing)
    if mean.standing not in (Standing.BETTER, Standing.WORSE):
        return label
    difference, *_ = select_drawn_differences(mean)
    return f"{label} by {format_number(difference.value)} in {difference.criterion.title}"


def sum_component_weights(pipeline_weights: Mapping[str, float], axis: str) -> Mapping[str, float]:
    """Return the total weight of the pipelines that use each component of `axis`, and 0 for any other name."""
    weights: defaultdict[str, float] = defaultdict(float)
    for pipeline_name, weight in pipeline_weights.items():
        weights[parse_pipeline_name(pipeline_name)[axis]] += weight
    return weights


def build_effect_row(
    component: str, mean: MarginalMean | None, axes: Sequence[DifferenceAxis], *, description: str, model_weight: float
) -> EffectRow:
    """Return the row of `component`. Its `mean` is None if it is the only component of its axis."""
    if mean is None:
        return EffectRow(component, description, model_weight, [None] * len(axes), "", SINGLE_COMPONENT_LABEL)
    intervals = [axis.build_interval(mean) for axis in axes]
    return EffectRow(
        component, description, model_weight, intervals, mean.standing.name.lower(), describe_standing(mean)
    )
