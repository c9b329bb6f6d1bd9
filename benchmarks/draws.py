"""Coverage of a regression coefficient's pooled 95% interval, on simulated tables that are missing at random.

    python benchmarks/draws.py [--tables 200] [--draws 20] [--seed 2000] [SCENARIO ...] [--methods METHOD ...]

Prints a Markdown row per scenario. Each method has its coverage, its bias and the mean width of its intervals.
`draws` and `single` call `foldwise.impute`. `sampler` calls the function behind `draws`, and is several times faster.
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import stats
from scipy.signal import lfilter
from scipy.special import expit

import foldwise
from foldwise.features.schema import FeatureSchema
from foldwise.imputation.draws.sampler import draw_imputations
from foldwise.imputation.panel import PanelIndex

ROW_COUNT = 500


class Estimate(NamedTuple):
    """A coefficient, its variance, and the degrees of freedom of its complete-data analysis."""

    value: float
    variance: float
    degrees_of_freedom: float


@dataclass(frozen=True)
class Simulation:
    """A table, and the regression of its column y on `terms`, of which the first has the coefficient `expected`."""

    frame: pd.DataFrame
    terms: Sequence[str]
    expected: float
    is_logistic: bool = False
    panel_columns: dict[str, str] = field(default_factory=dict)

    def fit_regression(self, frame: pd.DataFrame) -> Estimate:
        """Fit the analysis model to `frame`, which is complete."""
        X = np.column_stack([*(eval(term, {}, dict(frame.items())) for term in self.terms), np.ones(len(frame))])
        model = (sm.Logit if self.is_logistic else sm.OLS)(frame["y"].to_numpy(float), X.astype(float))
        if self.panel_columns:
            fit = model.fit(cov_type="cluster", cov_kwds={"groups": frame["group"].to_numpy()})
            return Estimate(fit.params[0], fit.bse[0] ** 2, frame["group"].nunique() - 1)
        fit = model.fit(disp=False) if self.is_logistic else model.fit()
        return Estimate(fit.params[0], fit.bse[0] ** 2, fit.df_resid)


def draw_correlated(rng: np.random.Generator, count: int, correlation: float, row_count: int = ROW_COUNT) -> np.ndarray:
    """Draw `count` standard normal columns with equal correlations, of shape (count, row_count)."""
    shared = rng.normal(size=row_count)
    return correlation**0.5 * shared + (1 - correlation) ** 0.5 * rng.normal(size=(count, row_count))


def mask_values(rng: np.random.Generator, frame: pd.DataFrame, cause: str, names: str, offset: float) -> pd.DataFrame:
    """Mask each of the space-separated `names` with log odds `offset` + 1.5 × the standardized column `cause`."""
    probabilities = expit(offset + 1.5 * stats.zscore(frame[cause].to_numpy(float)))
    return frame.assign(**{name: frame[name].mask(rng.random(len(frame)) < probabilities) for name in names.split()})


def simulate_linear(
    rng: np.random.Generator,
    *,
    cause: str = "y",
    names: str = "x",
    offset: float = -0.5,
    correlation: float = 0.5,
    row_count: int = ROW_COUNT,
    transform: Callable[[np.ndarray], np.ndarray] = np.positive,
) -> Simulation:
    """Simulate y = x + 0.5 z + 0.5 w + noise, in which x is a `transform` of a normal column."""
    x, z, w = draw_correlated(rng, 3, correlation, row_count)
    x = transform(x)
    frame = pd.DataFrame({"x": x, "z": z, "w": w, "y": x + 0.5 * z + 0.5 * w + rng.normal(size=row_count)})
    return Simulation(mask_values(rng, frame, cause, names, offset), ["x", "z", "w"], expected=1)


def simulate_wide(rng: np.random.Generator) -> Simulation:
    """Simulate 15 predictors, of which 6 are incomplete."""
    X = draw_correlated(rng, 15, 0.3)
    names = [f"x{index}" for index in range(len(X))]
    frame = pd.DataFrame(X.T, columns=names).assign(y=0.3 * X.sum(axis=0) + rng.normal(size=ROW_COUNT))
    return Simulation(mask_values(rng, frame, "y", " ".join(names[:6]), -1.5), names, expected=0.3)


def simulate_nominal(rng: np.random.Generator) -> Simulation:
    """Simulate a predictor of four categories."""
    z = rng.normal(size=ROW_COUNT)
    codes = (np.outer(z, [0, 0.8, -0.8, 0.3]) + rng.gumbel(size=(ROW_COUNT, 4))).argmax(axis=1)
    y = np.array([0, 1, -1, 0.5])[codes] + 0.5 * z + rng.normal(size=ROW_COUNT)
    frame = pd.DataFrame({"x": pd.Categorical.from_codes(codes, list("abcd")), "z": z, "y": y})
    return Simulation(mask_values(rng, frame, "y", "x", -0.5), ["x == 'b'", "x == 'c'", "x == 'd'", "z"], expected=1)


def simulate_logistic(rng: np.random.Generator, *, cause: str, names: str) -> Simulation:
    """Simulate a binary outcome."""
    x, z = draw_correlated(rng, 2, 0.5)
    frame = pd.DataFrame({"x": x, "z": z, "y": (rng.random(ROW_COUNT) < expit(x + 0.5 * z - 0.5)).astype(float)})
    return Simulation(mask_values(rng, frame, cause, names, -0.7), ["x", "z"], expected=1, is_logistic=True)


def simulate_nonlinear(rng: np.random.Generator, *, term: str, cause: str = "y", names: str = "x") -> Simulation:
    """Simulate an outcome with a square or a product, whose coefficient is estimated."""
    x, z, w = draw_correlated(rng, 3, 0.3)
    frame = pd.DataFrame({"x": x, "z": z, "w": w})
    frame["y"] = 0.5 * frame.eval(term) + x + 0.5 * z + rng.normal(size=ROW_COUNT)
    return Simulation(mask_values(rng, frame, cause, names, -0.8), [term, "x", "z"], expected=0.5)


def simulate_panel(
    rng: np.random.Generator, *, terms: str, cause: str, names: str, has_time: bool = False
) -> Simulation:
    """Simulate 50 groups of 10 rows, with random intercepts and a predictor w that is constant within groups."""
    shape = (50, 10)

    def draw_column() -> np.ndarray:
        noise = rng.normal(size=shape)
        if has_time:
            noise = lfilter([0.6], [1, -0.8], noise)
        return (rng.normal(size=(shape[0], 1)) + noise).ravel()

    group, time = np.indices(shape).reshape(2, -1)
    frame = pd.DataFrame(
        {"group": group, "x": draw_column(), "z": draw_column(), "w": rng.normal(size=shape[0])[group]}
    )
    frame["y"] = frame["x"] + 0.5 * frame["z"] + frame["w"] + draw_column()
    panel_columns = {"group_by": "group"}
    if has_time:
        frame["time"] = time
        panel_columns["time_by"] = "time"
    return Simulation(
        mask_values(rng, frame, cause, names, -0.5), terms.split(), expected=1, panel_columns=panel_columns
    )


SCENARIOS: dict[str, Callable[[np.random.Generator], Simulation]] = {
    "linear": lambda rng: simulate_linear(rng, cause="z"),
    "outcome_dependent": simulate_linear,
    "missing_outcome": lambda rng: simulate_linear(rng, cause="x", names="y"),
    "several_columns": lambda rng: simulate_linear(rng, names="x z w"),
    "collinear": lambda rng: simulate_linear(rng, names="x z w", offset=0, correlation=0.95),
    "wide": simulate_wide,
    "small": lambda rng: simulate_linear(rng, names="x z", offset=-1, row_count=40),
    "binary": lambda rng: simulate_linear(rng, transform=lambda x: (x > 0.3).astype(float)),
    "nominal": simulate_nominal,
    "count": lambda rng: simulate_linear(rng, transform=lambda x: rng.poisson(np.exp(0.5 * x)).astype(float)),
    "skewed": lambda rng: simulate_linear(rng, transform=lambda x: np.exp(0.75 * x)),
    "zero_inflated": lambda rng: simulate_linear(rng, transform=lambda x: 2 * x.clip(0)),
    "bounded": lambda rng: simulate_linear(rng, transform=lambda x: 4 * stats.norm.cdf(x)),
    "logistic": lambda rng: simulate_logistic(rng, cause="y", names="x"),
    "logistic_missing_outcome": lambda rng: simulate_logistic(rng, cause="z", names="x y"),
    "quadratic": lambda rng: simulate_nonlinear(rng, term="x * x"),
    "quadratic_missing_outcome": lambda rng: simulate_nonlinear(rng, term="x * x", cause="x", names="y"),
    "interaction": lambda rng: simulate_nonlinear(rng, term="x * z"),
    "interaction_several_columns": lambda rng: simulate_nonlinear(rng, term="x * z", cause="w", names="x z y"),
    "clustered": lambda rng: simulate_panel(rng, terms="x z w", cause="y", names="x"),
    "clustered_missing_outcome": lambda rng: simulate_panel(rng, terms="w x z", cause="z", names="y"),
    "longitudinal": lambda rng: simulate_panel(rng, terms="x z w", cause="z", names="x y", has_time=True),
}


def compute_interval(estimates: Sequence[Estimate]) -> tuple[float, float]:
    """Return the estimate and the half-width of its 95% interval, by Rubin's rules if there are several."""
    values, variances, complete_degrees = np.array(estimates).T
    variance = variances.mean()
    degrees_of_freedom = complete_degrees.mean()
    if len(estimates) > 1:
        between = (1 + 1 / len(values)) * values.var(ddof=1)
        variance += between
        fraction = between / variance
        observed_degrees = (degrees_of_freedom + 1) / (degrees_of_freedom + 3) * degrees_of_freedom * (1 - fraction)
        degrees_of_freedom = 1 / (fraction**2 / (len(values) - 1) + 1 / observed_degrees)
    return values.mean(), stats.t.ppf(0.975, degrees_of_freedom) * variance**0.5


def complete_table(simulation: Simulation, method: str, draw_count: int, seed: int) -> list[pd.DataFrame]:
    """Return the tables that `method` analyses."""
    if method == "complete_cases":
        return [simulation.frame.dropna()]
    if method == "sampler":
        features = simulation.frame.drop(columns="group", errors="ignore")
        schema = FeatureSchema.from_frame(features)
        panel = PanelIndex.from_columns(simulation.frame.get("group"), simulation.frame.get("time"))
        matrices = draw_imputations(schema.to_matrix(features), schema, draw_count, panel=panel, random_state=seed)
        return [schema.to_frame(matrix).assign(group=simulation.frame.get("group")) for matrix in matrices]
    if method == "single":
        return [foldwise.impute(simulation.frame, seed=seed, verbose=False, **simulation.panel_columns)]
    return foldwise.impute(simulation.frame, draws=draw_count, seed=seed, verbose=False, **simulation.panel_columns)


def measure_method(scenario: str, method: str, seeds: range, draw_count: int) -> str:
    """Return the coverage, the bias and the mean width of the intervals, as columns of a Markdown table."""
    results = []
    for seed in seeds:
        simulation = SCENARIOS[scenario](np.random.default_rng([seed, 1]))
        frames = complete_table(simulation, method, draw_count, seed)
        value, half_width = compute_interval([simulation.fit_regression(frame) for frame in frames])
        results.append((value - simulation.expected, half_width))
    errors, half_widths = np.array(results).T
    return f"{np.mean(np.abs(errors) <= half_widths):.1%} | {errors.mean():+.3f} | {2 * half_widths.mean():.2f}"


def main() -> None:
    """Measure the scenarios that the command line names, or all."""
    methods = ["draws", "single", "complete_cases"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", choices=SCENARIOS)
    parser.add_argument("--methods", nargs="+", choices=[*methods, "sampler"], default=methods)
    parser.add_argument("--tables", type=int, default=200)
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--seed", type=int, default=2000, help="the seed of the first table")
    arguments = parser.parse_args()
    seeds = range(arguments.seed, arguments.seed + arguments.tables)
    print("| scenario |", *(f"{method}: coverage | bias | width |" for method in arguments.methods))
    print("| --- " * (1 + 3 * len(arguments.methods)) + "|")
    for scenario in arguments.scenarios or SCENARIOS:
        columns = [measure_method(scenario, method, seeds, arguments.draws) for method in arguments.methods]
        print("|", " | ".join([scenario, *columns]), "|", flush=True)


if __name__ == "__main__":
    main()
