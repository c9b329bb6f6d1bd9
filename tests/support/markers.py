"""Tables with marker strings in their personal data, and the search for those markers."""

import re

import cloudpickle
import numpy as np
import pandas as pd

MARKER_PREFIX = "zq9xj"
CUSTOMER_COUNT = 60
ROWS_PER_CUSTOMER = 6
MARKED_TABLES_CONFIG = {
    "tables": [
        {"file": "customers.csv", "key": "holder"},
        {"file": "regions.csv", "key": "region"},
        {"file": "events.csv", "aggregate": {"channel": ["share", "latest", "distinct"]}, "order_by": "step"},
    ],
    "fills": [{"lookup": "agent", "by": "holder"}, {"if": {"plan": "Basic"}, "then": {"amount": 0}}],
    "columns": {"comment": "text", "extras": "choices"},
    "subgroups": ["plan", "surname"],
}


def create_markers(kind, numbers):
    return [f"{MARKER_PREFIX.upper()}{kind}{number:03d}" for number in numbers]


def make_marked_tables():
    """Return tables by file name. Each marker belongs to one or two customers, or to one row."""
    rng = np.random.default_rng(0)
    row_count = CUSTOMER_COUNT * ROWS_PER_CUSTOMER
    customer_numbers = rng.permutation(row_count) % CUSTOMER_COUNT
    amounts = rng.normal(size=row_count).round(3)
    train = pd.DataFrame(
        {
            "id": create_markers("id", range(row_count)),
            "holder": create_markers("key", customer_numbers),
            "agent": create_markers("agent", customer_numbers // 2),
            "region": rng.choice(["North", "South", "East"], row_count),
            "plan": np.where(
                customer_numbers < 2, create_markers("plan", customer_numbers), rng.choice(["Basic", "Plus"], row_count)
            ),
            "extras": np.where(customer_numbers == 2, "tv; ZQ9XJchoice", rng.choice(["tv", "tv; radio"], row_count)),
            "comment": [
                f"the service was {rating} according to {name}"
                for rating, name in zip(
                    rng.choice(["good", "bad"], row_count), create_markers("word", customer_numbers), strict=True
                )
            ],
            "amount": amounts,
            "y": np.where(amounts + rng.normal(size=row_count) > 0, "yes", "no"),
        }
    )
    listed_numbers = range(2 * CUSTOMER_COUNT)
    customers = pd.DataFrame(
        {
            "holder": create_markers("key", listed_numbers),
            "surname": create_markers("surname", listed_numbers),
            "diagnosis": ["ZQ9XJdiagnosis", *rng.choice(["asthma", "healthy"], len(listed_numbers) - 1)],
            "height": rng.normal(170, 10, len(listed_numbers)).round(1),
        }
    )
    regions = pd.DataFrame(
        {"region": ["North", "South", "East", "ZQ9XJregion"], "climate": ["cold", "warm", "cold", "ZQ9XJclimate"]}
    )
    events = pd.DataFrame({"id": train["id"].repeat(2), "step": np.tile([1, 2], row_count)})
    events["channel"] = [*create_markers("channel", range(4)), *rng.choice(["web", "phone"], len(events) - 4)]
    return {"train.csv": train, "customers.csv": customers, "regions.csv": regions, "events.csv": events}


def write_marked_tables(directory):
    """Write the tables, and return the main one."""
    tables = make_marked_tables()
    for name, table in tables.items():
        table.to_csv(directory / name, index=False)
    return tables["train.csv"]


def find_markers(content):
    """Return the kinds of marker in bytes, in any letter case. Without its zero bytes, UTF-16 or UTF-32 is ASCII."""
    text = content.replace(b"\0", b"").lower().decode("latin-1")
    return set(re.findall(f"{MARKER_PREFIX}([a-z]{{2,}})", text))


def find_markers_in_object(value):
    """Pickling visits every attribute, and writes numpy and Arrow buffers uncompressed."""
    return find_markers(cloudpickle.dumps(value))
