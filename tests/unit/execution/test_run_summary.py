"""The closing lines of a run."""

import random
import re
import string

import pytest

from foldwise import paths
from foldwise.comparison.differences import Outcome
from foldwise.config.axes import AXIS_NAMES
from foldwise.execution.run_summary import (
    GENERATED_DATA_NOTICE,
    LEADERBOARD_FILE,
    RunSummary,
    read_changes,
    summarize_run,
)
from foldwise.tracking.markers import PIPELINES_MARKER_FILE, RunChanges
from tests.support.headlines import make_alternative, make_effect, make_headline

LEADERBOARD = """\
imputer,resampler,model,feature_set,status,contender,rmse
mean,none,linear,all,ok,True,0.25
mean,none,svm,pairs,ok,False,0.5
mean,none,mlp,all,failed,False,
"""


def summarize_headline(headline, **parts):
    summary = RunSummary(warnings_file=paths.REPORT_FILE, locations=["See results/report.html."], **parts)
    summary.add_headline(headline)
    return summary


def make_random_name(rng):
    return "".join(rng.choices(string.ascii_lowercase, k=rng.choice([3, 8, 40, 250])))


def make_random_texts(rng, prefix, max_count):
    """Return paragraphs that start with `prefix` and their index, and have long words, code and line breaks."""
    texts = []
    for index in range(rng.choice([0, 1, rng.randint(0, max_count)])):
        words = [rng.choice(["word", "`final: a/b`", "line\nbreak", make_random_name(rng)]) for _ in range(40)]
        texts.append(" ".join([f"{prefix}{index}.", *words[: rng.choice([0, 3, 40])]]))
    return texts


def make_random_summary(rng):
    effects = [
        make_effect(axis=axis, best=make_random_name(rng), worst=make_random_name(rng), outcome=rng.choice([*Outcome]))
        for axis in rng.sample(AXIS_NAMES, rng.randint(0, len(AXIS_NAMES)))
    ]
    headline = make_headline(
        pipeline_names=[make_random_name(rng) for _ in range(rng.choice([1, 8]))],
        metric_title=rng.choice(["RMSE", "macro F1", "cost per row"]),
        is_better_than_baseline=rng.random() < 0.8,
        qualifications=make_random_texts(rng, "Qualification", 4),
        warnings=make_random_texts(rng, "W", 60),
        caveats=make_random_texts(rng, "Caveat", 1),
        effects=effects,
        has_missing_values=rng.random() < 0.5,
        alternative=rng.choice([None, make_alternative(pipeline_name=make_random_name(rng))]),
    )
    return summarize_headline(
        headline,
        changes=make_random_texts(rng, "Change", 3),
        notices=make_random_texts(rng, "Notice", 7),
        alerts=make_random_texts(rng, "Alert", 20),
    )


def test_closing_lines_have_the_parts_of_the_headline_in_order():
    effects = [make_effect(outcome=Outcome.INCONCLUSIVE), make_effect(axis="model", best="xgboost", worst="logistic")]
    headline = make_headline(warnings=["'a' may leak."], caveats=["Much depends on 'b'."], effects=effects)
    summary = summarize_headline(headline, changes=["Since then."])
    assert summary.format_lines() == [
        "Use the final model, an ensemble of 2 pipelines, and expect macro F1 0.800 (95% interval 0.750 to",
        "  0.850) on new rows. The baseline, always predicting 'no', scores 0.400. Validation: 5 stratified",
        "  folds.",
        "Warning: 'a' may leak.",
        "Much depends on 'b'.",
        "Since then.",
        "Average effect  Best     Worst     Difference  Measure   Conclusion",
        "model           xgboost  logistic  0.025       log loss  significant",
        "imputer         mean     knn       0.025       log loss  inconclusive",
        "The ensemble (score 0.800, fit time 12 s per fold) is not significantly better than the simplest",
        "  good pipeline (0.790, 0.041 s), which the config line `final: mean/none/logistic` selects.",
        "See results/report.html.",
    ]


def test_closing_lines_always_fit_and_lose_no_warning():
    rng = random.Random(0)
    for _ in range(400):
        summary = make_random_summary(rng)
        lines = summary.format_lines()
        text = "\n".join(lines)
        assert len(text.splitlines()) <= 15
        assert max(map(len, lines)) <= 100
        assert "0.800" in " ".join(lines[:5])
        for paragraph in [*summary.notices, *summary.changes]:
            assert re.search(f"^{paragraph.split()[0]}", text, re.MULTILINE)
        for paragraphs, noun in ((summary.warnings, "warning"), (summary.alerts, "alert")):
            is_complete = all("".join(paragraph.split()) in "".join(text.split()) for paragraph in paragraphs)
            assert is_complete or f"for the full text of {len(paragraphs)} {noun}" in text


def test_warnings_that_do_not_fit_are_counted_with_their_file():
    lines = summarize_headline(make_headline(warnings=[f"Problem {index}." for index in range(30)])).format_lines()
    assert "Warning: Problem 0." in lines
    assert "See results/report.html for the full text of 30 warnings." in lines


def test_table_that_does_not_fit_says_how_many_rows_it_shows():
    headline = make_headline(warnings=["Problem."] * 5, effects=[make_effect(axis=axis) for axis in AXIS_NAMES])
    lines = summarize_headline(headline, changes=["Since then."]).format_lines()
    assert any(line.startswith("Average effect (2 of 4)") for line in lines)


def test_summary_without_a_verdict_lists_the_best_pipelines_and_counts_failures():
    LEADERBOARD_FILE.write_text(LEADERBOARD)
    assert summarize_run({str(LEADERBOARD_FILE)}, metric_name="rmse", uses_sample_data=False) == [
        "Best pipelines       rmse",
        "mean/none/linear     0.250  may be best",
        "pairs/mean/none/svm  0.500",
        "See results/leaderboard.csv.",
        "1 of 3 pipelines failed; the leaderboard has the reasons.",
    ]


@pytest.mark.parametrize(("rows", "expected"), [("1,yes\n", "model, predictions.csv"), ("", "model")])
def test_summary_names_the_report_and_the_results_that_have_rows(rows, expected):
    (paths.RESULTS_DIRECTORY / "predictions.csv").write_text(f"id,y\n{rows}")
    outputs = {str(PIPELINES_MARKER_FILE), "results/report.html", "results/model", "results/predictions.csv"}
    assert summarize_run(outputs, metric_name="rmse", uses_sample_data=False) == [
        f"See results/report.html or `foldwise ui`. Also in results/: {expected}."
    ]


def test_summary_ignores_files_that_are_not_current():
    LEADERBOARD_FILE.write_text(LEADERBOARD)
    assert summarize_run(set(), metric_name="rmse", uses_sample_data=False) == []


def test_summary_has_a_notice_on_generated_data():
    assert summarize_run(set(), metric_name="rmse", uses_sample_data=True) == [GENERATED_DATA_NOTICE]


@pytest.mark.parametrize(
    ("is_repeated", "expected"), [(False, ["Since then."]), (True, ["Nothing has changed since the previous run."])]
)
def test_changes_are_read_only_if_this_run_has_written_them(is_repeated, expected):
    RunChanges(run_id="run", paragraphs=["Since then."], is_repeated=is_repeated).write(paths.CHANGES_FILE)
    assert read_changes({str(paths.CHANGES_FILE)}) == expected
    assert read_changes(set()) == []
