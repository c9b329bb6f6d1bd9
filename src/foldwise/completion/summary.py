"""The summary of an imputation."""

from dataclasses import dataclass
from typing import Any, override

import numpy as np
import pandas as pd
import yaml

from foldwise.completion.measurement import Measurement
from foldwise.utils.formatting import format_count, format_number, format_values

MAX_LISTED_NAMES = 100
COLUMN_NAMES = ["method", "filled", "by_rules", "measure", "error", "baseline_error", "restored", "uncertainty"]
_HEADINGS = {"by_rules": "by rules", "baseline_error": "of mean/mode"}


@dataclass(frozen=True, kw_only=True, repr=False)
class ImputationSummary:
    """What was filled, and how well. It prints as the summary of `foldwise impute`.

    Attributes
    ----------
    columns : DataFrame
        A row per filled column, indexed by its name:

        - `method`, `filled` and `by_rules`: the method, and the numbers of values that were filled in all and by rules;
        - `measure`, `error` and `baseline_error`: `RMSE` or `error rate`, and its value on masked observed values for
          the method and for the mean or mode. A date's RMSE is in days, and a time's in hours;
        - `restored`: whether `error` is significantly lower. Like both errors, it is missing for too few values;
        - `uncertainty`: with draws, the standard deviation between them, or the rate at which two disagree.
    skipped : dict of str to str
        The reason for each column that is left as it is.
    rules : list of dict
        The discovered rules, as entries of the config's `fills`.
    notes : list of str
        Messages on how the table was read.
    """

    columns: pd.DataFrame
    skipped: dict[str, str]
    rules: list[dict[str, Any]]
    notes: list[str]

    @override
    def __repr__(self) -> str:
        sections = [self.notes, self._format_table(), self._format_findings(), self._format_rules()]
        return "\n\n".join("\n".join(lines) for lines in sections if lines)

    def _format_table(self) -> list[str]:
        if self.columns.empty:
            return ["No value was filled."]
        table = self.columns.drop(columns="restored")
        table = table.drop(columns=[name for name in ("by_rules", "uncertainty") if table[name].fillna(0).eq(0).all()])
        total = format_count(int(self.columns["filled"].sum()), "value")
        text = table.rename(columns=_HEADINGS).rename_axis(None).to_string(float_format=format_number, na_rep="-")
        lines = [f"Filled {total} in {format_count(len(table), 'column')}.", text]
        if "uncertainty" in table:
            lines.append("The error is that of a single best estimate, and the uncertainty the spread of the draws.")
        return lines

    def _format_findings(self) -> list[str]:
        restored = self.columns["restored"]
        names_by_finding = {
            "Not restored significantly better than by the mean or mode": restored.index[
                ~restored.fillna(True)
            ].tolist(),
            "Too few observed values to measure the error": restored.index[restored.isna()].tolist(),
        }
        for name, reason in self.skipped.items():
            names_by_finding.setdefault(f"Left unchanged because {reason}", []).append(name)
        return [
            f"{finding}: {format_values(names, MAX_LISTED_NAMES)}."
            for finding, names in names_by_finding.items()
            if names
        ]

    def _format_rules(self) -> list[str]:
        if not self.rules:
            return []
        rule_count = format_count(len(self.rules), "discovered rule")
        value_count = format_count(int(self.columns["by_rules"].sum()), "value")
        entries = [
            yaml.safe_dump(rule, default_flow_style=True, allow_unicode=True, sort_keys=False, width=np.inf)
            for rule in self.rules
        ]
        heading = f"{rule_count} filled {value_count}. To adopt them, add this to a project's config:"
        return [heading, "fills:", *(f"  - {entry.strip()}" for entry in entries)]


def describe_measurement(measurement: Measurement, *, is_categorical: bool) -> dict[str, object]:
    """Return the entries of a row of `ImputationSummary.columns` that concern the method and its error."""
    row: dict[str, object] = {"method": measurement.method, "measure": "error rate" if is_categorical else "RMSE"}
    if not measurement.has_enough_values:
        return row
    exponent = 1 if is_categorical else 0.5
    return row | {
        "error": measurement.errors.mean() ** exponent,
        "baseline_error": measurement.baseline_errors.mean() ** exponent,
        "restored": measurement.is_better_than_baseline,
    }


def create_column_table(rows: dict[str, dict[str, object]]) -> pd.DataFrame:
    """Return `ImputationSummary.columns` from its rows by column name. An omitted entry is missing."""
    table = pd.DataFrame(list(rows.values()), index=pd.Index(list(rows), name="column"), columns=COLUMN_NAMES)
    return table.astype({"error": float, "baseline_error": float, "restored": "boolean", "uncertainty": float})


def compute_uncertainty(draws: np.ndarray, *, is_categorical: bool) -> float:
    """Return the root mean variance between draws of shape (n_draws, n_filled), or the rate at which two disagree."""
    if len(draws) == 1:
        return np.nan
    if is_categorical:
        return float(np.mean([(draws[index] != draws[index + 1 :]).mean() for index in range(len(draws) - 1)]))
    return float(np.sqrt(draws.var(axis=0, ddof=1).mean()))
