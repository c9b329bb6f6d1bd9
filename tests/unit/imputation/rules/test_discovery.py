"""Discovery of deterministic imputation rules."""

import pickle

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from foldwise.config.loading import read_config_file
from foldwise.features.schema import FeatureSchema
from foldwise.imputation.rules.discovery import discover_rules
from foldwise.imputation.rules.entries import select_round_number
from tests.support.datasets import build_dataset_from_tables

ROW_COUNT = 1000


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def discover(columns, **options):
    frame = pd.DataFrame(columns)
    schema = FeatureSchema.from_frame(frame)
    return discover_rules(schema.to_matrix(frame), schema, random_state=0, **options)


def mask_values(matrix, rng, fraction=0.2):
    return np.where(rng.random(matrix.shape) < fraction, np.nan, matrix)


def restore_column(columns, name):
    """Return the column as the rules of the table impute it where it is entirely missing."""
    frame = pd.DataFrame(columns)
    matrix = FeatureSchema.from_frame(frame).to_matrix(frame)
    index = list(frame).index(name)
    matrix[:, index] = np.nan
    return discover(frame).apply(matrix)[:, index]


def make_customer_table(rng, row_count=ROW_COUNT):
    """Return a table with a rule of every type, and with labels that YAML would convert."""
    age = rng.integers(18, 80, row_count)
    plan = rng.choice(["None", "DSL", "Fiber"], row_count)
    months = rng.integers(1, 72, row_count)
    monthly = rng.uniform(10, 90, row_count).round(3)
    total = (months * monthly).round(2)
    refund = rng.uniform(0, 50, row_count).round(2)
    zip_index = rng.integers(12, size=row_count)
    return pd.DataFrame(
        {
            "age": age,
            "young": np.where(age < 30, "Yes", "No"),
            "plan": plan,
            "gigabytes": np.where(plan == "None", 0, rng.integers(1, 90, row_count)),
            "months": months,
            "monthly": monthly,
            "total": total,
            "refund": refund,
            "revenue": (total - refund).round(2),
            "zip": [f"0{2134 + index}" for index in zip_index],
            "city": np.array(["Allston", "Boston", "Cambridge", "Dover"])[zip_index % 4],
            "office": np.where(zip_index == 0, "main", rng.choice(["east", "west"], row_count)),
            "renewal": np.where(plan == "DSL", "2021-03-04", rng.choice(["2020-05-06", "2022-01-30"], row_count)),
        }
    ).astype({"renewal": "datetime64[s]"})


def test_threshold_has_a_round_bound_and_an_else_branch(rng):
    income = rng.uniform(0, 100, ROW_COUNT)
    entries = discover({"income": income, "band": np.where(income < 30, "low", "high")}).to_config()
    assert entries == [{"if": {"income": {"below": 30}}, "then": {"band": "low"}, "else": {"band": "high"}}]


def test_step_function_has_a_rule_for_each_range(rng):
    age = rng.integers(0, 90, ROW_COUNT)
    entries = discover({"age": age, "band": np.array(["child", "adult", "senior"])[np.digitize(age, [20, 65])]})
    assert entries.to_config() == [
        {"if": {"age": {"below": 20}}, "then": {"band": "child"}},
        {"if": {"age": {"at_least": 20, "below": 65}}, "then": {"band": "adult"}},
        {"if": {"age": {"at_least": 65}}, "then": {"band": "senior"}},
    ]


def test_threshold_without_an_else_branch_is_found(rng):
    age = rng.integers(0, 60, ROW_COUNT)
    married = np.where(age < 20, "no", rng.choice(["no", "yes"], ROW_COUNT))
    [entry] = discover({"age": age, "married": married}).to_config()
    assert entry == {"if": {"age": {"below": 20}}, "then": {"married": "no"}}


def test_tail_of_a_smooth_association_is_no_threshold(rng):
    score = rng.normal(size=5000)
    assert discover({"score": score, "passed": score + rng.normal(0, 0.4, 5000) > 0}).to_config() == []


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(-3, 8, 0), (29, 30, 30), (64, 65, 65), (0.2981, 0.3004, 0.3), (-7.6, -7.4, -7.5), (2.9e-200, 3.1e-200, 3e-200)],
)
def test_bound_is_the_roundest_number_in_the_gap(low, high, expected):
    assert select_round_number(low, high) == expected


def test_implications_with_one_condition_are_merged(rng):
    has_internet = rng.random(ROW_COUNT) < 0.6
    options = {name: np.where(has_internet & (rng.random(ROW_COUNT) < 0.5), "Yes", "No") for name in ("tv", "music")}
    entries = discover({"internet": np.where(has_internet, "Yes", "No"), **options}).to_config()
    assert entries[0] == {"if": {"internet": "No"}, "then": {"tv": "No", "music": "No"}}


def test_one_exception_rejects_an_implication(rng):
    plan = rng.choice(["free", "paid"], 20_000)
    fee = np.where(plan == "free", 0, rng.integers(0, 5, 20_000))
    assert {"if": {"plan": "free"}, "then": {"fee": 0}} in discover({"plan": plan, "fee": fee}).to_config()
    fee[np.flatnonzero(plan == "free")[-1]] = 1
    assert all("plan" not in entry["if"] for entry in discover({"plan": plan, "fee": fee}).to_config())


def test_rare_condition_is_found_in_a_long_table(rng):
    plan = np.where(np.arange(50_000) % 500 == 0, "free", rng.choice(["basic", "full"], 50_000))
    fee = np.where(plan == "free", 0, rng.uniform(1, 90, 50_000))
    assert discover({"plan": plan, "fee": fee}).to_config()[0] == {"if": {"plan": "free"}, "then": {"fee": 0}}


def test_else_branch_excludes_a_category_whose_target_was_never_observed(rng):
    plan = rng.choice(["a", "b", "c", "d"], ROW_COUNT)
    flag = np.where(plan == "d", np.nan, plan == "a")
    restored = restore_column({"plan": plan, "flag": flag}, "flag")
    np.testing.assert_array_equal(restored, flag)


def test_transitive_lookup_is_pruned(rng):
    zip_code = rng.permutation(24)[rng.integers(24, size=3000)]
    columns = {"zip": zip_code, "city": zip_code % 12, "state": zip_code % 4}
    entries = discover({name: codes.astype(str) for name, codes in columns.items()}).to_config()
    assert entries == [{"lookup": "city", "by": "zip"}, {"lookup": "state", "by": "city"}]


def test_lookup_by_two_columns_is_found(rng):
    size, zone = rng.integers(4, size=(2, ROW_COUNT))
    fee = np.array([[1, 5, 2, 7], [5, 2, 7, 1], [2, 7, 1, 5], [7, 1, 2, 2]])[size, zone]
    assert {"lookup": "fee", "by": ["size", "zone"]} in discover({"size": size, "zone": zone, "fee": fee}).to_config()


def test_unique_key_is_no_lookup(rng):
    columns = {"key": rng.permutation(ROW_COUNT), "value": rng.integers(5, size=ROW_COUNT)}
    assert discover(columns, embed=True).to_config() == []


def test_duplicate_rows_are_no_evidence(rng):
    frame = pd.DataFrame(rng.normal(size=(300, 5)))
    assert discover(pd.concat([frame] * 4), embed=True).to_config() == []


@pytest.mark.parametrize(
    ("key_name", "has_entities", "embed", "expected_count"),
    [("code", False, False, 1), ("patient", False, False, 0), ("code", True, False, 0), ("patient", True, True, 1)],
)
def test_key_of_an_entity_is_stored_only_with_embed(rng, key_name, has_entities, embed, expected_count):
    entities = np.repeat(np.arange(40), 40)
    columns = {key_name: entities.astype(str), "height": rng.integers(5, size=40)[entities], "noise": rng.random(1600)}
    rules = discover(columns, entities=entities if has_entities else None, embed=embed)
    assert len(rules.compiled_rules) == expected_count


def test_lookup_omits_only_the_keys_of_few_entities(rng):
    entities = np.concatenate([np.zeros(40, int), np.arange(1, 601)])
    keys = np.concatenate([np.full(40, 6), np.arange(600) % 6])
    rules = discover({"key": keys, "value": keys % 3 * 10, "noise": rng.random(640)}, entities=entities)
    restored = rules.apply(np.array([[5, np.nan, 0], [6, np.nan, 0]]))
    np.testing.assert_array_equal(restored[:, 1], [20, np.nan])


def test_sum_of_six_terms_is_found_among_other_columns_without_complete_rows(rng):
    matrix = rng.lognormal(3, 1, (ROW_COUNT, 40)).round(2)
    matrix[:, 0] = matrix[:, 1:4].sum(axis=1) - matrix[:, 4:6].sum(axis=1)
    rules = discover_rules(mask_values(matrix, rng), FeatureSchema.from_feature_count(40), random_state=0)
    new_rows = matrix.copy()
    new_rows[:, 4] = np.nan
    np.testing.assert_allclose(rules.apply(new_rows), matrix)


def test_sum_of_separately_rounded_terms_is_found(rng):
    a, b = rng.uniform(0, 100, (2, ROW_COUNT))
    columns = {"a": a.round(2), "b": b.round(2), "total": (a + b).round(2)}
    np.testing.assert_allclose(restore_column(columns, "total"), columns["total"], atol=0.0101)


def test_sum_with_noise_is_no_rule(rng):
    a, b = rng.uniform(0, 100, (2, ROW_COUNT)).round(2)
    assert discover({"a": a, "b": b, "total": (a + b + rng.normal(0, 0.1, ROW_COUNT)).round(2)}).to_config() == []


def test_sum_that_follows_from_two_others_is_pruned(rng):
    a, b, c = rng.uniform(0, 100, (3, ROW_COUNT)).round(2)
    assert discover({"a": a, "b": b, "c": c, "subtotal": a + b, "total": a + b + c}).to_config() in (
        [{"sum": "subtotal", "plus": ["a", "b"]}, {"sum": "total", "plus": ["c", "subtotal"]}],
        [{"sum": "total", "plus": ["c", "subtotal"]}, {"sum": "subtotal", "plus": ["a", "b"]}],
    )


def test_integer_factor_is_restored_exactly_from_a_rounded_product(rng):
    frame = make_customer_table(rng)[["months", "monthly", "total"]]
    np.testing.assert_array_equal(restore_column(frame, "months"), frame["months"])


def test_product_is_not_solved_for_a_term_that_amplifies_rounding(rng):
    rate = rng.uniform(0.001, 0.2, ROW_COUNT).round(3)
    amount = rng.uniform(10, 500, ROW_COUNT).round(2)
    [entry] = discover({"rate": rate, "amount": amount, "tax": (rate * amount).round(2)}).to_config()
    assert entry["solve"] == ["tax", "rate"]


@pytest.mark.parametrize("scale", [1e-30, 1e-9, 1, 1e30])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_sum_is_restored_at_any_scale(rng, scale, dtype):
    a, b = (rng.uniform(1, 9, (2, ROW_COUNT)) * scale).astype(dtype)
    np.testing.assert_allclose(restore_column({"a": a, "b": b, "total": a + b}, "a"), a, rtol=1e-5)


def test_duration_is_restored_from_two_dates(rng):
    start = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=ROW_COUNT), unit="D")
    days = rng.integers(30, size=ROW_COUNT)
    columns = {"start": start, "end": start + pd.to_timedelta(days, unit="D"), "days": days}
    np.testing.assert_array_equal(restore_column(columns, "days"), days)


@pytest.mark.parametrize("embed", [False, True])
def test_printed_rules_impute_the_same_values_in_a_config(tmp_path, rng, embed):
    frame = make_customer_table(rng, 2000)
    frame = frame.mask(rng.random(frame.shape) < 0.2)
    schema = FeatureSchema.from_frame(frame)
    matrix = schema.to_matrix(frame)
    rules = discover_rules(matrix, schema, embed=embed, random_state=0)
    printed_text = yaml.safe_dump({"fills": rules.to_config()})
    for expected_text in ("'No'", "None", "'02134'", "2021-03-04", "below", "lookup", "sum", "product", "decimals"):
        assert expected_text in printed_text
    (tmp_path / "config.yaml").write_text(printed_text)

    table = frame.assign(y=rng.choice(["a", "b"], len(frame)))
    dataset = build_dataset_from_tables(tmp_path, table, **read_config_file(tmp_path / "config.yaml"))

    np.testing.assert_array_equal(schema.to_matrix(dataset.labelled.features[list(frame)]), rules.apply(matrix))
    assert not any(statistics.conflict_count for statistics in dataset.summary.imputation_rules)


def test_unpickled_rules_impute_each_row_independently_of_the_batch(rng):
    frame = make_customer_table(rng)
    rules = discover(frame)
    matrix = mask_values(FeatureSchema.from_frame(frame).to_matrix(frame)[:15], rng, 0.4)
    unpickled_rules = pickle.loads(pickle.dumps(rules))
    np.testing.assert_array_equal(np.vstack([unpickled_rules.apply(row[None]) for row in matrix]), rules.apply(matrix))


@settings(max_examples=12, derandomize=True, deadline=None)
@given(seed=st.integers(0, 2**32 - 1), missing_fraction=st.floats(0, 0.3))
def test_rules_restore_new_rows_and_keep_observed_values(seed, missing_fraction):
    rng = np.random.default_rng(seed)
    frame = make_customer_table(rng, 2 * ROW_COUNT)
    schema = FeatureSchema.from_frame(frame)
    training_rows, expected = np.split(schema.to_matrix(frame), 2)
    rules = discover_rules(mask_values(training_rows, rng, missing_fraction), schema, random_state=seed)
    new_rows = mask_values(expected, rng)
    is_masked = np.isnan(new_rows)

    actual = rules.apply(new_rows)

    is_imputed = is_masked & ~np.isnan(actual)
    np.testing.assert_array_equal(np.isnan(new_rows), is_masked)
    np.testing.assert_array_equal(actual[~is_masked], expected[~is_masked])
    np.testing.assert_array_equal(rules.apply(actual), actual)
    assert is_imputed.sum() > 0.4 * is_masked.sum()
    assert np.isclose(actual, expected, rtol=0, atol=0.0101)[is_imputed].mean() >= 0.995


def test_independent_columns_have_no_rules():
    rule_counts = []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        row_count = rng.choice([60, 300, 2000])
        columns = [rng.poisson(mean, row_count) for mean in (0.005, 0.02, 0.1, 1, 50)]
        columns += [rng.zipf(exponent, row_count) for exponent in (1.3, 2, 4)]
        columns += [rng.lognormal(size=row_count).round(1) * (rng.random(row_count) < 0.1) for _ in range(3)]
        rule_counts.append(len(discover(mask_values(np.column_stack(columns), rng), embed=True).entries))
    assert np.count_nonzero(rule_counts) <= 1


@pytest.mark.filterwarnings("error")
@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    seed=st.integers(0, 2**32 - 1),
    row_count=st.sampled_from([0, 1, 31, 150]),
    scales=st.lists(st.sampled_from([0, np.nan, np.inf, 1, -1, 1e-320, 1e-90, 1e90, 1e307]), max_size=6),
    value_count=st.sampled_from([2, 3, 10]),
    missing_fraction=st.sampled_from([0, 0.3, 0.75]),
)
def test_degenerate_matrix_gets_only_correct_values(seed, row_count, scales, value_count, missing_fraction):
    rng = np.random.default_rng(seed)
    expected = rng.integers(1, value_count + 1, (row_count, 1)) * np.array(scales, dtype=float)
    matrix = mask_values(expected, rng, missing_fraction)
    actual = discover_rules(matrix, FeatureSchema.from_feature_count(len(scales)), embed=True).apply(matrix)
    np.testing.assert_allclose(actual[~np.isnan(actual)], expected[~np.isnan(actual)])


@pytest.mark.parametrize(
    ("categories", "expected"),
    [([False, True], "False"), ([1.5, "a"], "1.5"), ([(1, 2), (3, 4)], "(1, 2)"), ([7, 8], "7")],
)
def test_categories_of_any_type_are_written_as_text(rng, categories, expected):
    codes = rng.integers(2, size=ROW_COUNT)
    labels = pd.Categorical.from_codes(codes, pd.Index(categories, tupleize_cols=False))
    entries = discover({0: labels, 1: codes * rng.random(ROW_COUNT)}).to_config()
    assert entries[0] == {"if": {"0": expected}, "then": {"1": 0}}
