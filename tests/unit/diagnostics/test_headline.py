"""The sentences of the headline."""

from foldwise.metrics.estimate import Estimate
from tests.support.headlines import make_alternative, make_effect, make_headline


def test_model_sentences_have_the_score_the_baseline_and_the_scheme():
    holdout = Estimate(score=0.7, low=0.6, high=0.8, row_count=100)
    headline = make_headline(holdout=holdout, qualifications=["The score is for later rows."])
    assert headline.describe_model() == [
        "Use the final model, an ensemble of 2 pipelines, and expect macro F1 0.800 (95% interval 0.750 to 0.850) on "
        "new rows.",
        "The baseline, always predicting 'no', scores 0.400.",
        "Validation: 5 stratified folds.",
        "On the holdout set the model scores 0.700 (95% interval 0.600 to 0.800).",
        "The score is for later rows.",
    ]


def test_single_pipeline_is_named():
    headline = make_headline(pipeline_names=["knn/none/svm"], alternative=None)
    assert headline.describe_score().startswith("Use the final model, knn/none/svm, and expect")
    assert headline.describe_alternative() == []


def test_model_without_signal_is_not_recommended():
    assert "Use" not in make_headline(is_better_than_baseline=False).describe_score()


def test_alternative_has_both_scores_both_times_and_the_config_line():
    assert make_headline().describe_alternative() == [
        "The ensemble (score 0.800, fit time 12 s per fold) is not significantly better than the simplest good "
        "pipeline (0.790, 0.041 s), which the config line `final: mean/none/logistic` selects."
    ]


def test_alternative_is_compared_with_the_score_before_extrapolation():
    estimate = Estimate(score=0.6, low=0.5, high=0.7, row_count=500, past_score=0.795)
    headline = make_headline(estimate=estimate, alternative=make_alternative(ensemble_fit_seconds=1234))
    assert "score 0.795 in past periods, fit time 1,200 s" in headline.describe_alternative()[0]


def test_effect_row_has_one_value_per_column():
    assert make_effect().format_row() == ["imputer", "mean", "knn", "0.025", "log loss", "significant", "native"]


def test_changes_are_not_stored():
    assert "changes" not in make_headline(changes=["Since the previous run"]).to_dict()
