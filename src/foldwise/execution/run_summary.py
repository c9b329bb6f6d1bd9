"""The closing lines of a run: the headline, or what a partial run has of it, and the paths of the results."""

import csv
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from foldwise import paths
from foldwise.config.axes import format_pipeline_name
from foldwise.execution.closing_lines import MAX_LINE_COUNT, Section, TableSection, TextSection, fit_sections
from foldwise.tracking.markers import PIPELINES_MARKER_FILE, RunChanges
from foldwise.utils.formatting import format_count, format_number
lazy from foldwise.comparison.differences import Outcome
lazy from foldwise.data.summary import DataSummary
lazy from foldwise.diagnostics.headline import EFFECT_COLUMNS, Headline
lazy from foldwise.diagnostics.verdict import Verdict
lazy from foldwise.ensemble.summary import ModelSummary
lazy from foldwise.model_selection.results import PipelineStatus

MAX_LISTED_PIPELINES = 5
LEADERBOARD_FILE = paths.RESULTS_DIRECTORY / "leaderboard.csv"
MODEL_SUMMARY_FILE = paths.RESULTS_DIRECTORY / "final.json"
VERDICT_FILE = paths.RESULTS_DIRECTORY / "verdict.json"
DATA_SUMMARY_FILE = paths.RESULTS_DIRECTORY / "data.json"
# The first of these that is current is named as the one to read.
OVERVIEW_NAMES = (paths.REPORT_FILE.name, "stress.html", LEADERBOARD_FILE.name, "merged.parquet")
FURTHER_NAMES = (
    paths.MODEL_DIRECTORY.name,
    "predictions.csv",
    "submission.csv",
    "stress.html",
    paths.MODEL_CARD_FILE.name,
)
GENERATED_DATA_NOTICE = "These results are from generated data. Set `data_dir` to use the real files."
UNCHANGED_NOTICE = "Nothing has changed since the previous run."
EFFECTS_HEADING = "Average effect"
MIN_MODEL_LINE_COUNT = 3
# The lines to which each section on the model, its warnings and the run may grow before the comparison gets any.
PREFERRED_LINE_COUNT = 5


@dataclass(kw_only=True)
class RunSummary:
    """The content of the closing lines. Each list of text has paragraphs.

    Attributes
    ----------
    model : list of str
        The model to deploy.
    warnings : list of str
        Reasons why its score may not hold.
    warnings_file : Path
        The result that has all `warnings` in full.
    caveats : list of str
        See `Headline`.
    changes : list of str
        What changed since the previous run.
    table : TableSection
        The average effects, or else the best pipelines.
    effect_notes, alternative : list of str
        See `Headline.describe_effects` and `Headline.describe_alternative`.
    locations : list of str
        The results to open.
    notices : list of str
        Statements on the run, such as that results are outdated.
    alerts : list of str
        The alerts and errors that were printed during the run, and are repeated.
    """

    model: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    warnings_file: Path = DATA_SUMMARY_FILE
    caveats: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    table: TableSection = field(default_factory=lambda: TableSection([], []))
    effect_notes: list[str] = field(default_factory=list)
    alternative: list[str] = field(default_factory=list)
    locations: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    alerts: list[str] = field(default_factory=list)

    def add_headline(self, headline: Headline) -> None:
        """Set the parts that `headline` has."""
        outcomes = [Outcome.BETTER, Outcome.INCONCLUSIVE, Outcome.EQUIVALENT]
        effects = sorted(headline.effects, key=lambda effect: outcomes.index(effect.outcome))
        self.model = [" ".join(headline.describe_model())]
        self.warnings = headline.warnings
        self.caveats = headline.caveats
        # The last column, which lists the ties, would not fit.
        self.table = TableSection(
            [EFFECTS_HEADING, *EFFECT_COLUMNS[1:-1]], [effect.format_row()[:-1] for effect in effects]
        )
        self.effect_notes = headline.describe_effects()
        self.alternative = headline.describe_alternative()

    def format_lines(self) -> list[str]:
        """Return the closing lines. Warnings and alerts that do not fit are counted."""
        model = TextSection(self.model)
        warning_count = format_count(len(self.warnings), "warning")
        warnings = TextSection(
            [f"Warning: {warning}" for warning in self.warnings],
            overflow_note=f"See {self.warnings_file} for the full text of {warning_count}.",
        )
        alerts = TextSection(
            self.alerts,
            overflow_note=f"See above for the full text of {format_count(len(self.alerts), 'alert')}.",
        )
        caveats = TextSection(self.caveats)
        changes = TextSection(self.changes)
        effect_notes = TextSection(self.effect_notes)
        alternative = TextSection(self.alternative)
        locations = TextSection(self.locations)
        notices = TextSection(self.notices)
        sections: list[Section] = [model, warnings, caveats, changes, self.table, effect_notes, alternative]
        sections += [locations, notices, alerts]
        allocations: list[tuple[Section, int]] = [
            (model, MIN_MODEL_LINE_COUNT),
            (warnings, 1),
            (alerts, 1),
            (notices, len(self.notices)),
            (changes, len(self.changes)),
            (locations, 1),
            *((section, PREFERRED_LINE_COUNT) for section in (model, warnings, alerts, notices, changes, caveats)),
            (alternative, MAX_LINE_COUNT),
            (effect_notes, MAX_LINE_COUNT),
            (self.table, MAX_LINE_COUNT),
            *((section, MAX_LINE_COUNT) for section in sections),
        ]
        return fit_sections(sections, allocations)


def read_changes(updated_outputs: Collection[str]) -> list[str]:
    """Return the comparison with the previous run, if it is among this run's outputs."""
    if str(paths.CHANGES_FILE) not in updated_outputs:
        return []
    changes = RunChanges.read(paths.CHANGES_FILE)
    return [UNCHANGED_NOTICE] if changes.is_repeated else changes.paragraphs


def summarize_run(
    current_outputs: Collection[str],
    *,
    metric_name: str,
    uses_sample_data: bool,
    changes: Sequence[str] = (),
    notices: Sequence[str] = (),
    alerts: Sequence[str] = (),
) -> list[str]:
    """Return the closing lines.

    Parameters
    ----------
    current_outputs : collection of str
        The outputs that are up to date. No other file is read or mentioned.
    metric_name : str
        The leaderboard column to show if there is no verdict.
    uses_sample_data : bool
        Whether the run used generated data, which a notice then says.
    changes, notices, alerts : sequence of str
        See `RunSummary`.
    """
    summary = RunSummary(changes=list(changes), alerts=list(alerts), locations=_describe_locations(current_outputs))
    leaderboard = _read_leaderboard() if str(LEADERBOARD_FILE) in current_outputs else []
    if str(VERDICT_FILE) in current_outputs:
        summary.add_headline(Verdict.read(VERDICT_FILE).answer)
        summary.warnings_file = paths.REPORT_FILE if str(paths.REPORT_FILE) in current_outputs else VERDICT_FILE
    else:
        summary.table = _list_best_pipelines(leaderboard, metric_name)
        if str(MODEL_SUMMARY_FILE) in current_outputs:
            summary.model = [_describe_model(ModelSummary.read(MODEL_SUMMARY_FILE))]
        if str(DATA_SUMMARY_FILE) in current_outputs:
            data_summary = DataSummary.read(DATA_SUMMARY_FILE)
            summary.warnings = [*data_summary.validity_warnings, *data_summary.leakage_warnings]

    if failed_count := sum(row["status"] == PipelineStatus.FAILED for row in leaderboard):
        summary.notices.append(
            f"{failed_count} of {len(leaderboard)} pipelines failed; the leaderboard has the reasons."
        )
    if uses_sample_data:
        summary.notices.append(GENERATED_DATA_NOTICE)
    summary.notices += notices
    return summary.format_lines()


def _read_leaderboard() -> list[dict[str, str]]:
    with LEADERBOARD_FILE.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def _list_best_pipelines(leaderboard: Sequence[dict[str, str]], metric_name: str) -> TableSection:
    rows = [
        [
            format_pipeline_name(row),
            format_number(float(row[metric_name])),
            "may be best" if row["contender"] == "True" else "",
        ]
        for row in leaderboard[:MAX_LISTED_PIPELINES]
        if row["status"] == PipelineStatus.OK
    ]
    return TableSection(["Best pipelines", metric_name, ""], rows)


def _describe_model(summary: ModelSummary) -> str:
    """Describe a model that has no verdict, and whose score has therefore not been checked."""
    text = f"Final model: {format_count(len(summary.pipeline_weights), 'pipeline')}; score {summary.estimate.format()}."
    return f"{text} The target `predict` compares that with the baseline, and checks it."


def _describe_locations(current_outputs: Collection[str]) -> list[str]:
    def is_current(name: str) -> bool:
        return str(paths.RESULTS_DIRECTORY / name) in current_outputs

    overview_name = next(filter(is_current, OVERVIEW_NAMES), None)
    if overview_name is None:
        return []
    mlflow_text = " or `foldwise ui`" if str(PIPELINES_MARKER_FILE) in current_outputs else ""
    text = f"See {paths.RESULTS_DIRECTORY / overview_name}{mlflow_text}."
    names = [name for name in FURTHER_NAMES if is_current(name) and name != overview_name and not _is_empty_table(name)]
    return [f"{text} Also in {paths.RESULTS_DIRECTORY}/: {', '.join(names)}." if names else text]


def _is_empty_table(name: str) -> bool:
    """Return whether the result `name` is a CSV file with only its header, as when there are no rows to predict."""
    path = paths.RESULTS_DIRECTORY / name
    if path.suffix != ".csv":
        return False
    with path.open("rb") as stream:
        stream.readline()
        return not stream.readline()
