"""A seeded synthetic version of the telco competition's files.

It has the same layout, column dependencies, class proportions and missing rates. Every customer is synthetic, and has
an id that says so. The tables depend on the order of the random draws, so reordering statements changes them.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from foldwise.utils.files import write_bytes

ID_COLUMN = "Customer ID"
TARGET_COLUMN = "Churn Category"

CHURN_RATE = 0.262
CHURN_REASON_PROBABILITIES = frozendict(
    Competitor=0.442, Dissatisfaction=0.160, Attitude=0.181, Price=0.112, Other=0.105
)
UNLIMITED_DATA = "Unlimited Data"
ADD_ONS = (
    "Online Security",
    "Online Backup",
    "Device Protection Plan",
    "Premium Tech Support",
    "Streaming TV",
    "Streaming Movies",
    "Streaming Music",
    UNLIMITED_DATA,
)
CONTRACTS = ("Month-to-Month", "One Year", "Two Year")
# The offer depends on the tenure: each boundary, in months, starts the range of the next offer.
OFFERS = ("Offer E", "Offer D", "Offer C", "Offer B", "Offer A")
OFFER_TENURE_BOUNDARIES = (10, 24, 40, 66)
YOUNG_AGE_LIMIT = 30
SENIOR_AGE = 65

CUSTOMERS_PER_LOCATION = 4
MAX_LOCATION_COUNT = 6_000

TEST_FRACTION = 0.2
# The fraction of the training customers that have a label.
LABELLED_FRACTION = 0.75
# The fraction of the rows that each side table keeps, and of the values that are observed in those rows.
OBSERVED_FRACTION = 0.875


def _format_booleans(values: np.ndarray) -> np.ndarray:
    return np.where(values, "Yes", "No")


def _draw_booleans(rng: np.random.Generator, probability: float | np.ndarray, size: int) -> np.ndarray:
    return rng.random(size) < probability


def _generate_demographics(rng: np.random.Generator, row_count: int) -> pd.DataFrame:
    age = rng.integers(19, 81, row_count)
    is_married = _draw_booleans(rng, 0.48, row_count)
    dependent_count = rng.integers(1, 4, row_count)
    dependent_count *= _draw_booleans(rng, np.where(is_married, 0.38, 0.09), row_count)
    gender = rng.choice(["Female", "Male"], row_count)
    return pd.DataFrame(
        {
            "Count": 1.0,
            "Gender": gender,
            "Age": age.astype(float),
            "Under 30": _format_booleans(age < YOUNG_AGE_LIMIT),
            "Senior Citizen": _format_booleans(age >= SENIOR_AGE),
            "Married": _format_booleans(is_married),
            "Dependents": _format_booleans(dependent_count > 0),
            "Number of Dependents": dependent_count.astype(float),
        }
    )


def _generate_locations(rng: np.random.Generator, row_count: int) -> pd.DataFrame:
    city_numbers = (rng.random(row_count) ** 2 * 0.8 * row_count).astype(int)
    latitudes = rng.uniform(32.6, 41.9, row_count).round(6)
    longitudes = rng.uniform(-124.2, -114.2, row_count).round(6)
    return pd.DataFrame(
        {
            "Count": 1.0,
            "Country": "United States",
            "State": "California",
            "City": [f"Generated Town {number}" for number in city_numbers],
            "Zip Code": 90001.0 + np.arange(row_count),
            "Lat Long": [f"{latitude}, {longitude}" for latitude, longitude in zip(latitudes, longitudes, strict=True)],
            "Latitude": latitudes,
            "Longitude": longitudes,
        }
    )


def _generate_add_ons(rng: np.random.Generator, has_internet: np.ndarray, tenure: np.ndarray) -> dict[str, np.ndarray]:
    """Return whether each customer has each add-on."""
    add_ons = {}
    for name in ADD_ONS:
        probability = 0.86 if name == UNLIMITED_DATA else 0.3 + 0.004 * tenure
        add_ons[name] = has_internet & _draw_booleans(rng, probability, len(tenure))
    return add_ons


def _generate_charges(
    rng: np.random.Generator,
    *,
    base_price: np.ndarray,
    long_distance_rate: np.ndarray,
    tenure: np.ndarray,
    has_metered_data: np.ndarray,
) -> dict[str, np.ndarray]:
    """Return the billing columns, which satisfy the accounting identities of the real data."""
    row_count = len(tenure)
    monthly_charge = (base_price + rng.random(row_count)).round(2)
    total_charges = (monthly_charge * tenure * rng.normal(1, 0.03, row_count)).round(2)
    refunds = (rng.uniform(1, 50, row_count) * _draw_booleans(rng, 0.075, row_count)).round(2)
    extra_data_charges = 10.0 * rng.integers(1, 16, row_count) * has_metered_data
    long_distance_charges = (long_distance_rate * tenure).round(2)
    return {
        "Monthly Charge": monthly_charge,
        "Total Charges": total_charges,
        "Total Refunds": refunds,
        "Total Extra Data Charges": extra_data_charges,
        "Total Long Distance Charges": long_distance_charges,
        "Total Revenue": (total_charges - refunds + extra_data_charges + long_distance_charges).round(2),
    }


def _generate_services(rng: np.random.Generator, row_count: int) -> pd.DataFrame:
    contract_index = rng.choice(len(CONTRACTS), row_count, p=[0.51, 0.22, 0.27])
    tenure = (1 + 72 * rng.beta(0.5 + 0.9 * contract_index, 1.5 - 0.3 * contract_index)).astype(int).clip(1, 72)
    internet_type = rng.choice(["None", "DSL", "Cable", "Fiber Optic"], row_count, p=[0.22, 0.23, 0.12, 0.43])
    has_internet = internet_type != "None"
    has_phone = ~has_internet | _draw_booleans(rng, 0.87, row_count)
    referral_count = rng.geometric(0.25, row_count).clip(max=11)
    referral_count *= _draw_booleans(rng, 0.3 + 0.005 * tenure, row_count)
    add_ons = _generate_add_ons(rng, has_internet, tenure)

    long_distance_rate = (rng.uniform(1, 50, row_count) * has_phone).round(2)
    has_fiber = internet_type == "Fiber Optic"
    charges = _generate_charges(
        rng,
        base_price=20 * has_phone + 22 * has_internet + 25 * has_fiber + 4 * sum(add_ons.values()),
        long_distance_rate=long_distance_rate,
        tenure=tenure,
        has_metered_data=has_internet & ~add_ons[UNLIMITED_DATA],
    )

    eligible_offer = np.array(OFFERS)[np.searchsorted(OFFER_TENURE_BOUNDARIES, tenure, side="right")]
    offer = np.where(_draw_booleans(rng, 0.45, row_count), eligible_offer, "None")
    has_multiple_lines = has_phone & _draw_booleans(rng, 0.47, row_count)
    download_volume = (2 + rng.gamma(1.7, 14, row_count)).round().clip(max=85) * has_internet
    is_paperless = _draw_booleans(rng, 0.3 + 0.37 * has_internet, row_count)
    payment_method = rng.choice(["Bank Withdrawal", "Credit Card", "Mailed Check"], row_count, p=[0.56, 0.39, 0.05])
    return pd.DataFrame(
        {
            "Count": 1.0,
            "Quarter": "Q3",
            "Referred a Friend": _format_booleans(referral_count > 0),
            "Number of Referrals": referral_count.astype(float),
            "Tenure in Months": tenure.astype(float),
            "Offer": offer,
            "Phone Service": _format_booleans(has_phone),
            "Avg Monthly Long Distance Charges": long_distance_rate,
            "Multiple Lines": _format_booleans(has_multiple_lines),
            "Internet Service": _format_booleans(has_internet),
            "Internet Type": internet_type,
            "Avg Monthly GB Download": download_volume,
            **{name: _format_booleans(has_add_on) for name, has_add_on in add_ons.items()},
            "Contract": np.array(CONTRACTS)[contract_index],
            "Paperless Billing": _format_booleans(is_paperless),
            "Payment Method": payment_method,
            **charges,
        }
    )


def _generate_outcomes(
    rng: np.random.Generator, demographics: pd.DataFrame, services: pd.DataFrame
) -> tuple[np.ndarray, np.ndarray]:
    """Return the labels and the satisfaction scores. The features predict churn well, but hardly its reason."""
    row_count = len(demographics)
    is_month_to_month = services["Contract"] == "Month-to-Month"
    is_senior = demographics["Age"] >= SENIOR_AGE
    has_dependents = demographics["Dependents"] == "Yes"
    risk = 2.2 * is_month_to_month + 0.02 * (services["Monthly Charge"] - services["Tenure in Months"])
    risk += 0.6 * is_senior - 1.2 * has_dependents - 0.25 * services["Number of Referrals"]
    risk += rng.logistic(size=row_count)
    has_churned = (risk > risk.quantile(1 - CHURN_RATE)).to_numpy()

    reason = rng.choice(list(CHURN_REASON_PROBABILITIES), row_count, p=list(CHURN_REASON_PROBABILITIES.values()))
    gives_lowest_score = (reason == "Competitor") & _draw_booleans(rng, 0.4, row_count)
    churned_satisfaction = np.where(gives_lowest_score, 1, rng.integers(1, 4, row_count))
    retained_satisfaction = rng.choice([3, 4, 5], row_count, p=[0.43, 0.35, 0.22])
    labels = np.where(has_churned, reason, "No Churn")
    satisfaction = np.where(has_churned, churned_satisfaction, retained_satisfaction).astype(float)
    return labels, satisfaction


def _make_incomplete(rng: np.random.Generator, ids: pd.Series, table: pd.DataFrame) -> pd.DataFrame:
    """Return a shuffled subset of the rows with their ids, and with values masked at random."""
    kept_count = round(OBSERVED_FRACTION * len(table))
    kept_rows = table.iloc[rng.permutation(len(table))[:kept_count]]
    is_observed = rng.random(kept_rows.shape) < OBSERVED_FRACTION
    return pd.concat([ids[kept_rows.index], kept_rows.where(is_observed)], axis=1)


def generate_example_tables(customer_count: int) -> tuple[dict[str, pd.DataFrame], pd.Series]:
    """Generate the example data.

    Parameters
    ----------
    customer_count : int
        The number of customers in the training and test sets together.

    Returns
    -------
    tables : dict of str to DataFrame
        The tables by file stem.
    labels : Series
        The true label of every customer by id, including those that the tables leave unlabelled.
    """
    rng = np.random.default_rng(0)
    ids = pd.Series([f"GENERATED-{number:07d}" for number in rng.permutation(customer_count)], name=ID_COLUMN)
    demographics = _generate_demographics(rng, customer_count)
    services = _generate_services(rng, customer_count)
    locations = _generate_locations(rng, min(customer_count // CUSTOMERS_PER_LOCATION, MAX_LOCATION_COUNT))
    labels, satisfaction = _generate_outcomes(rng, demographics, services)

    test_count = round(TEST_FRACTION * customer_count)
    labelled_count = round(LABELLED_FRACTION * (customer_count - test_count))
    test_ids = ids[:test_count].to_frame()
    tables = {
        "Test_IDs": test_ids,
        "Train_IDs": ids[test_count:].to_frame(),
        "sample_submission": test_ids.assign(**{TARGET_COLUMN: 0}),
        "status": pd.DataFrame({ID_COLUMN: ids, TARGET_COLUMN: labels})[test_count : test_count + labelled_count],
    }
    tables["demographics"] = _make_incomplete(rng, ids, demographics)
    customer_locations = locations.iloc[rng.integers(len(locations), size=customer_count)].reset_index(drop=True)
    tables["location"] = _make_incomplete(rng, ids, customer_locations)
    tables["satisfaction"] = _make_incomplete(rng, ids, pd.DataFrame({"Satisfaction Score": satisfaction}))
    tables["services"] = _make_incomplete(rng, ids, services)
    tables["population"] = pd.DataFrame(
        {
            "ID": locations.index + 1,
            "Zip Code": locations["Zip Code"].astype(int),
            "Population": rng.gamma(1, 21_000, len(locations)).astype(int) + 10,
        }
    )
    return tables, pd.Series(labels, index=ids)


def write_example_data(directory: Path, customer_count: int) -> None:
    """Write the example tables for `customer_count` customers to `directory` as CSV files."""
    tables, _ = generate_example_tables(customer_count)
    for stem, table in tables.items():
        write_bytes(directory / f"{stem}.csv", table.to_csv(index=False).encode())
