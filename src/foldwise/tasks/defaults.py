"""The config defaults that depend on the task. This module imports no numpy."""

from dataclasses import dataclass
from typing import TypedDict

from foldwise.config.axes import ALL_FEATURES

# The default grid crosses `mean` and `native` with every model, and these imputers with three models only.
SECONDARY_IMPUTERS = ("distribution", "knn", "iterative", "label_conditional")
TREE_MODELS = ("random_forest", "extra_trees", "xgboost", "lightgbm")


class RestrictedComponent(TypedDict):
    """A component in config syntax that is combined only with the components listed in `only`."""

    method: str
    only: dict[str, list[str]]


# The components of each axis in config syntax, by config key.
GridConfig = dict[str, list[str | RestrictedComponent]]


@dataclass(frozen=True, kw_only=True)
class TaskDefaults:
    """The config defaults of one task.

    Attributes
    ----------
    metric : str
        The default of the config key `metric`.
    alternative_metrics : tuple of str
        The other metrics that `foldwise init` lists in the config.
    imputers_by_resampler : dict of str to tuple of str
        The resamplers other than `none`, each with the imputers that the default grid combines it with.
    linear_model : str
        The name of the linear model.
    note : str
        What `foldwise init` and `compare` print about the task.
    unsupported_keys : tuple of str
        The config keys that apply only to another task.
    """

    metric: str
    alternative_metrics: tuple[str, ...]
    imputers_by_resampler: dict[str, tuple[str, ...]]
    linear_model: str
    note: str = ""
    unsupported_keys: tuple[str, ...] = ()

    @property
    def full_grid(self) -> GridConfig:
        """The defaults of the axes that a config omits, if it sets any other axis."""
        return {
            "feature_sets": [ALL_FEATURES],
            "imputers": ["mean", *SECONDARY_IMPUTERS, "native"],
            "resamplers": ["none", *self.imputers_by_resampler],
            "models": [self.linear_model, *TREE_MODELS],
        }

    @property
    def default_grid(self) -> GridConfig:
        """The partial grid of a config that sets no axis. Each component has at least three matched pipelines."""
        pair_features = self._restrict_component("pairs", imputers=["mean", "native"], resamplers=["none"])
        imputers = [self._restrict_component(name) for name in SECONDARY_IMPUTERS]
        resamplers = [
            self._restrict_component(name, imputers=list(imputer_names))
            for name, imputer_names in self.imputers_by_resampler.items()
        ]
        return {
            "feature_sets": [ALL_FEATURES, pair_features],
            "imputers": ["mean", *imputers, "native"],
            "resamplers": ["none", *resamplers],
            "models": self.full_grid["models"],
        }

    def _restrict_component(self, method: str, **only: list[str]) -> RestrictedComponent:
        """Combine `method` with three models only, and with the components in `only`."""
        return {"method": method, "only": only | {"models": [self.linear_model, "extra_trees", "lightgbm"]}}
