"""Free text is encoded by cross-fitted scores of its n-grams, without storing a rare one."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from foldwise.features import text_encoder, text_ridge
from foldwise.features.inner_folds import ENTITY_COLUMN, GROUP_COLUMN, TIME_COLUMN
from foldwise.features.row_metadata import WEIGHT_COLUMN
from foldwise.features.schema import FeatureSchema
from foldwise.steps.encoder import TableEncoder
from foldwise.steps.feature_sets import PairFeatures
from foldwise.utils.object_hashing import hash_object
from tests.support.reviews import SCRIPTS, make_reviews

SCORE_NAME = "review (score of 1)"


def make_encoder(**parameters):
    return TableEncoder(text_columns=["review"], random_state=0, **parameters)


def make_simple_reviews(row_count=200, ratings=("awful", "superb")):
    """Return a table in which one word of the review determines the label, and the labels."""
    y = np.arange(row_count) % len(ratings)
    fillers = make_reviews(row_count, word_range=(4, 8))["review"]
    return pd.DataFrame({"review": fillers + " " + np.array(ratings)[y]}), y


@pytest.fixture(scope="module")
def fitted_encoder():
    return make_encoder().fit(*make_simple_reviews())


@pytest.mark.parametrize("script", SCRIPTS)
def test_log_loss_is_below_that_of_tfidf_with_logistic_regression(script):
    table = make_reviews(2_400, script, word_range=(4, 10))
    train = table[:1_400]
    test = table[1_400:]
    model = make_pipeline(make_encoder(), StandardScaler(), LogisticRegression()).fit(train[["review"]], train["y"])
    has_word_tokens = script in ("latin", "cyrillic", "arabic")
    vectorizer = TfidfVectorizer() if has_word_tokens else TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 3))
    baseline = make_pipeline(vectorizer, LogisticRegression()).fit(train["review"], train["y"])
    expected_loss = log_loss(test["y"], baseline.predict_proba(test["review"]))
    assert log_loss(test["y"], model.predict_proba(test[["review"]])) < expected_loss


def test_regression_error_is_below_that_of_tfidf_with_ridge():
    table = make_reviews(2_400, word_range=(4, 10))
    train = table[:1_400]
    test = table[1_400:]
    model = make_pipeline(make_encoder(task="regression"), LinearRegression()).fit(train[["review"]], train["rating"])
    baseline = make_pipeline(TfidfVectorizer(), Ridge()).fit(train["review"], train["rating"])
    expected_error = root_mean_squared_error(test["rating"], baseline.predict(test["review"]))
    assert root_mean_squared_error(test["rating"], model.predict(test[["review"]])) < expected_error


def test_weak_text_is_scored_beside_a_dominant_column():
    X, effects = make_simple_reviews()
    X["size"] = np.random.default_rng(0).normal(size=len(X))
    encoded = make_encoder(task="regression").fit_transform(X, 30 * X["size"] + effects)
    assert np.corrcoef(encoded["review (score)"], effects)[0, 1] > 0.9


def test_scores_follow_the_rows_of_high_weight():
    X, y = make_simple_reviews(600)
    is_heavy = np.arange(len(X)) < 200
    encoder = make_encoder().fit(X.assign(**{WEIGHT_COLUMN: np.where(is_heavy, 50, 1)}), np.where(is_heavy, y, 1 - y))
    assert_array_equal(encoder.transform(X)[SCORE_NAME] > 0, y)


def test_each_class_has_a_score():
    X, y = make_simple_reviews(ratings=("awful", "decent", "superb"))
    encoded = make_encoder(class_names=["low", "mid", "high"]).fit_transform(X, y)
    scores = encoded[["review (score of low)", "review (score of mid)", "review (score of high)"]]
    assert_array_equal(scores.to_numpy().argmax(axis=1), y)


def test_all_features_have_the_column_as_source(fitted_encoder):
    encoded = fitted_encoder.transform(pd.DataFrame({"review": ["superb"]}))
    assert list(encoded) == ["review (length)", SCORE_NAME, *(f"review (component {index})" for index in range(1, 5))]
    assert FeatureSchema.from_frame(encoded).sources == ["review"]


def test_misspelled_word_is_scored_by_its_character_ngrams(fitted_encoder):
    scores = fitted_encoder.transform(pd.DataFrame({"review": ["awfull", "SUPERBE"]}))[SCORE_NAME]
    assert np.sign(scores).tolist() == [-1, 1]


def test_short_texts_get_indicators_of_words_that_five_entities_have():
    names = [f"Title {'Mrs' if index % 2 else 'Mr'} Name{index}" for index in range(40)]
    X = pd.DataFrame({"review": [*names, *["Title Dr"] * 4, None]})
    encoder = make_encoder()
    encoded = encoder.fit_transform(X, np.arange(45) // 2 % 2).filter(like="has")
    assert list(encoded) == ["review (has “mr”)", "review (has “mrs”)"]
    assert_array_equal(encoded.iloc[[0, 1, 40, 44]], [[1, 0], [0, 1], [0, 0], [np.nan, np.nan]])
    assert_array_equal(encoder.transform(X).filter(like="has"), encoded)


def test_uninformative_text_gives_only_its_length():
    X = make_reviews(400)[["review"]]
    encoder = make_encoder()
    assert list(encoder.fit_transform(X, np.arange(400) % 2)) == ["review (length)"]
    assert encoder.encoders_[0].ngram_count == 0


@pytest.mark.parametrize(("length_effect", "expected_name"), [(0, "review (present)"), (1, "review (length)")])
def test_length_is_used_beside_other_columns_only_if_it_is_informative(length_effect, expected_name):
    rng = np.random.default_rng(0)
    lengths = rng.integers(1, 10, 200)
    X = pd.DataFrame({"review": [*("x" + " " * length for length in lengths[1:]), None], "size": rng.normal(size=200)})
    y = X["size"] + length_effect * np.roll(lengths, -1) + rng.normal(size=200)
    encoded = make_encoder(task="regression").fit_transform(X, y)
    assert list(encoded) == [expected_name, "size"]
    assert_array_equal(encoded[expected_name], [*(1 + length_effect * lengths[1:]), np.nan])


@pytest.mark.parametrize("texts", [[None] * 8, list("abcdefgh"), [""] * 8, ["?"] * 8, ["same text"] * 8])
def test_degenerate_texts_give_only_their_length(texts):
    encoded = make_encoder().fit_transform(pd.DataFrame({"review": texts}), np.arange(8) % 2)
    assert list(encoded) == ["review (length)"]


@pytest.mark.parametrize("script", ["latin", "chinese"])
@pytest.mark.parametrize("column_name", [None, GROUP_COLUMN, TIME_COLUMN])
def test_edited_copies_do_not_reveal_random_labels(monkeypatch, script, column_name):
    monkeypatch.setattr(text_ridge, "MIN_Z_SCORE", -np.inf)
    rng = np.random.default_rng(0)
    texts = make_reviews(80, script, word_range=(20, 30))["review"].repeat(5).reset_index(drop=True)
    X = pd.DataFrame({"review": texts + " " + texts.index.astype("str")})
    if column_name:
        X[column_name] = rng.permutation(len(X)) // 2
    y = rng.integers(2, size=80).repeat(5)
    assert roc_auc_score(y, make_encoder().fit_transform(X, y)[SCORE_NAME]) < 0.7


def test_words_of_one_group_do_not_reveal_random_labels():
    groups = np.arange(400) // 20
    X = make_reviews(400)[["review"]] + np.char.mod(" shop%d", groups)[:, None]
    assert SCORE_NAME in make_encoder().fit_transform(X, groups % 2)
    assert SCORE_NAME not in make_encoder().fit_transform(X.assign(**{GROUP_COLUMN: groups}), groups % 2)


def test_training_scores_ignore_later_labels():
    X, y = make_simple_reviews()
    X[TIME_COLUMN] = np.arange(len(X))
    scores = make_encoder().fit_transform(X, y)[SCORE_NAME]
    changed_scores = make_encoder().fit_transform(X, np.r_[y[:-1], 1 - y[-1]])[SCORE_NAME]
    assert_array_equal(scores, changed_scores)
    assert_array_equal(scores[:20], 0)


def test_rows_beyond_the_training_sample_are_scored(monkeypatch):
    monkeypatch.setattr(text_encoder, "MAX_TRAINING_BYTES", 6_000)
    monkeypatch.setattr(text_encoder, "MAX_VOCABULARY_BYTES", 4_000)
    X, y = make_simple_reviews(400)
    assert_array_equal(make_encoder().fit_transform(X, y)[SCORE_NAME] > 0, y)


def test_vocabulary_shrinks_with_the_number_of_classes(monkeypatch):
    monkeypatch.setattr(text_encoder, "MAX_COEFFICIENT_COUNT", 90)
    encoder = make_encoder().fit(*make_simple_reviews(ratings=("awful", "decent", "superb")))
    assert encoder.encoders_[0].ngram_count == 30


def test_missing_text_stays_missing():
    X, y = make_simple_reviews()
    X.loc[::7, "review"] = None
    encoder = make_encoder()
    for encoded in (encoder.fit_transform(X, y), encoder.transform(X), encoder.transform(X[:1])):
        assert_array_equal(encoded.isna(), np.tile(X[: len(encoded)].isna(), 6))


def test_encoding_is_independent_of_the_batch(fitted_encoder):
    X = pd.DataFrame({"review": [*make_reviews(20)["review"], "", "很好 superb", "superb " * 100_000]})
    expected = pd.concat(fitted_encoder.transform(X.iloc[[index]]) for index in X.index)
    assert_array_equal(fitted_encoder.transform(X), expected)


def test_fit_is_deterministic(fitted_encoder):
    assert hash_object(make_encoder().fit(*make_simple_reviews())) == hash_object(fitted_encoder)


@pytest.mark.parametrize("word", ["zqxj", "甲乙丙"])
@pytest.mark.parametrize(("entity_count", "is_stored"), [(4, False), (5, True)])
def test_ngrams_of_fewer_than_five_entities_are_not_stored(word, entity_count, is_stored):
    X, y = make_simple_reviews()
    X[ENTITY_COLUMN] = np.arange(len(X)) // 4
    X.loc[X[ENTITY_COLUMN] < entity_count, "review"] += f" {word}"
    encoder = make_encoder().fit(X, y)
    assert encoder.encoders_[0].ngram_count > 0
    assert (word[:3].encode() in pickle.dumps(encoder)) == is_stored


def test_substitute_has_the_length_and_sentiment_but_not_the_words_of_a_text(fitted_encoder):
    text = "Mrs Zqxj found it superb, simply superb"
    substitute = fitted_encoder.encoders_[0].create_substitute(text)
    assert "zqxj" not in substitute.lower()
    assert len(substitute) == len(text)
    assert fitted_encoder.transform(pd.DataFrame({"review": [substitute]}))[SCORE_NAME].item() > 0


def test_pairs_do_not_combine_scores_or_components(fitted_encoder):
    encoded = fitted_encoder.transform(make_simple_reviews(600)[0])
    y = encoded["review (component 3)"] > encoded["review (component 4)"]
    assert PairFeatures(random_state=0).fit(encoded, y).pairs_ == []
