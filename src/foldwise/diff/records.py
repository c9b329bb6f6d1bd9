"""The content of diff.json."""

from collections import Counter

from foldwise.comparison.outcomes import PairedOutcome
from foldwise.tracking.changes import Changes
from foldwise.tracking.history import SHORT_RUN_ID_LENGTH
from foldwise.tracking.tags import DEFAULT_RUN_NAME
from foldwise.utils.formatting import format_count, join_words
from foldwise.utils.records import Record


class RunInfo(Record):
    """A summary run in MLflow. `started` is an ISO timestamp, and `is_generated` says whether its data is."""

    run_id: str
    name: str
    model_version: str | None
    started: str
    is_generated: bool

    def describe(self) -> str:
        """Return a phrase such as "baseline (1a2b3c4d, version 3)"."""
        version = f", version {self.model_version}" if self.model_version else ""
        identifiers = f"{self.run_id[:SHORT_RUN_ID_LENGTH]}{version}"
        return identifiers if self.name == DEFAULT_RUN_NAME else f"{self.name} ({identifiers})"


class RunDiff(Record):
    """The comparison of run B with run A.

    Attributes
    ----------
    a, b : RunInfo
        The two runs.
    changes : Changes
        What changed from A to B.
    final : PairedOutcome
        The outcome of B's final model against A's.
    pipelines : dict of str to PairedOutcome
        The outcome of each pipeline that has a score in both runs, and has changed.
    added_pipelines, removed_pipelines : list of str
        The pipelines that have a score only in B, and those of A that B no longer has.
    failed_pipelines : dict of str to str
        The reason of each pipeline that has failed only in B.
    notes : list of str
        Sentences that qualify the outcomes.
    """

    a: RunInfo
    b: RunInfo
    changes: Changes
    final: PairedOutcome
    pipelines: dict[str, PairedOutcome]
    added_pipelines: list[str]
    removed_pipelines: list[str]
    failed_pipelines: dict[str, str] = {}
    notes: list[str]

    @property
    def caveats(self) -> list[str]:
        """The notes that the final model's outcome does not already state."""
        return [note for note in self.notes if note != self.final.reason]

    @property
    def unpaired_pipelines(self) -> dict[str, str]:
        """Why each pipeline that has a score in at most one run has no outcome."""
        reasons = dict.fromkeys(self.failed_pipelines, "failed")
        return reasons | dict.fromkeys(self.added_pipelines, "added") | dict.fromkeys(self.removed_pipelines, "removed")

    def describe_pipelines(self) -> str:
        """Return a sentence that counts the pipelines by outcome."""
        counts = Counter(result.outcome.label for result in self.pipelines.values())
        counts.update(self.unpaired_pipelines.values())
        phrases = [f"{count} {label}" for label, count in counts.items()]
        return f"Pipelines: {join_words(phrases, len(phrases))}." if phrases else "No pipeline changed."

    def format_answer(self) -> list[str]:
        """Return the two paragraphs of the headline's `changes`, if A is the previous run."""
        previous_run = "the previous run (A)" if self.notes else "the previous run"  # The notes refer to A and B.
        return [
            f"Since {previous_run}, {self.a.describe()}: {self.changes.describe()}.",
            " ".join([self.describe_final_model(), *self.caveats, self.describe_pipelines(), "See `foldwise diff`."]),
        ]

    def describe_final_model(self) -> str:
        """Return the sentences on the final model's outcome."""
        return f"Final model {self.final.describe()}"

    def format_lines(self, max_count: int = 10) -> list[str]:
        """Return the comparison for the terminal, with at most `max_count` changes of each type and pipelines."""
        lines = [f"A: {self.a.describe()}", f"B: {self.b.describe()}", ""]
        for title, changes in dict(self.changes).items():
            lines += _format_list(f"{title.capitalize()}:", [change.describe() for change in changes], max_count)
        if not self.changes:
            lines.append("The config, data and code are unchanged.")
        lines += ["", self.describe_final_model()]
        pipeline_lines = [f"{name} {result.describe(with_reason=False)}" for name, result in self.pipelines.items()]
        pipeline_lines += [f"{name} {reason}" for name, reason in self.unpaired_pipelines.items()]
        lines += _format_list(self.describe_pipelines(), pipeline_lines, max_count) or [self.describe_pipelines()]
        return [*lines, *self.caveats]


def _format_list(title: str, items: list[str], max_count: int) -> list[str]:
    if not items:
        return []
    omitted_count = len(items) - max_count
    footer = [f"and {format_count(omitted_count, 'other')}"] if omitted_count > 0 else []
    return [title, *(f"  {item}" for item in [*items[:max_count], *footer])]
