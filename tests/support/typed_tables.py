"""Tables with a column of each common pandas and Arrow dtype, and the ways in which they reach foldwise."""

import datetime
import io
import json
import uuid
import warnings
from decimal import Decimal

import numpy as np
import pandas as pd
import polars
import pyarrow as pa

from foldwise.api.frames import write_frame
from foldwise.io.containers import convert_to_frame

# Each column is a function of a code from 0 to CODE_COUNT - 1, so that a misread value changes the prediction.
CODE_COUNT = 8
WORDS = ["red", "green", "None", "Zoë", "a b", "007", "x-1", "NA"]
OPTIONS = [[], ["bus"], ["car"], ["bus", "car"], ["tram"], ["bus", "tram"], ["car", "tram"], ["bus", "car", "tram"]]
START = pd.Timestamp("2023-01-02 01:30")


def get_number(code):
    return round(code * 1.1 - 3, 1)


def get_timestamp(code):
    return START + pd.Timedelta(days=50 * code, hours=3 * code)


def get_date(code):
    return get_timestamp(code).date()


def get_duration(code):
    return pd.Timedelta(minutes=20 + 250 * code)


def get_zoned_timestamp(code):
    return get_timestamp(code).tz_localize("America/New_York")


def get_decimal(code):
    return Decimal(str(get_number(code)))


def get_time(code):
    return datetime.time(3 * code, 15)


def is_odd(code):
    return bool(code % 2)


FLOAT32_NUMBERS = np.array([get_number(code) for code in range(CODE_COUNT)], dtype="float32")
# name: (the value of a code, the dtype)
COLUMN_KINDS = {
    "float64": (get_number, "float64"),
    "float32": (get_number, "float32"),
    "nullable_float": (get_number, "Float64"),
    "sparse": (get_number, pd.SparseDtype(float)),
    "nullable_int8": (int, "Int8"),
    "nullable_uint64": (int, "UInt64"),
    "object_int": (int, object),
    "decimal": (get_decimal, object),
    "whole_decimal": (Decimal, object),
    "boolean": (is_odd, "boolean"),
    "object_bool": (is_odd, object),
    "str": (WORDS.__getitem__, "str"),
    "object_str": (WORDS.__getitem__, object),
    "bytes": (lambda code: f"tag{code}".encode(), object),
    "uuid": (lambda code: uuid.UUID(int=code), object),
    "category": (WORDS.__getitem__, "category"),
    "int_category": (int, pd.CategoricalDtype(range(CODE_COUNT))),
    "float32_category": (lambda code: np.float32(get_number(code)), pd.CategoricalDtype(FLOAT32_NUMBERS)),
    "ordered": (WORDS.__getitem__, pd.CategoricalDtype(WORDS, ordered=True)),
    "datetime_ns": (get_timestamp, "datetime64[ns]"),
    "datetime_s": (get_timestamp, "datetime64[s]"),
    "zoned": (get_zoned_timestamp, "datetime64[us, America/New_York]"),
    "date": (get_date, object),
    "time": (get_time, object),
    "timedelta": (get_duration, "timedelta64[us]"),
    "list": (OPTIONS.__getitem__, object),
    "tuple": (lambda code: tuple(OPTIONS[code]), object),
    "array": (lambda code: np.array(OPTIONS[code], dtype=str), object),
    "arrow_int": (int, pd.ArrowDtype(pa.int16())),
    "arrow_float": (get_number, pd.ArrowDtype(pa.float64())),
    "arrow_bool": (is_odd, pd.ArrowDtype(pa.bool_())),
    "arrow_string": (WORDS.__getitem__, pd.ArrowDtype(pa.string())),
    "arrow_binary": (lambda code: f"tag{code}".encode(), pd.ArrowDtype(pa.binary())),
    "arrow_decimal": (get_decimal, pd.ArrowDtype(pa.decimal128(9, 2))),
    "arrow_date32": (get_date, pd.ArrowDtype(pa.date32())),
    "arrow_time": (get_time, pd.ArrowDtype(pa.time64("us"))),
    "arrow_zoned": (get_zoned_timestamp, pd.ArrowDtype(pa.timestamp("ms", "America/New_York"))),
    "arrow_duration": (get_duration, pd.ArrowDtype(pa.duration("ms"))),
    "arrow_dictionary": (WORDS.__getitem__, pd.ArrowDtype(pa.dictionary(pa.int8(), pa.string()))),
    "arrow_list": (OPTIONS.__getitem__, pd.ArrowDtype(pa.list_(pa.string()))),
}


def make_typed_table(kinds, row_count, seed, missing_rate=0.1):
    """Make a table with a column of each kind, all of which tell something about the boolean target `y`."""
    rng = np.random.default_rng(seed)
    y = rng.random(row_count) < 0.4
    columns = {}
    for kind in kinds:
        get_value, dtype = COLUMN_KINDS[kind]
        codes = rng.integers(CODE_COUNT, size=row_count)
        codes = np.where(rng.random(row_count) < 0.3, codes - codes % 2 + y, codes)
        values = [None if rng.random() < missing_rate else get_value(int(code)) for code in codes]
        if isinstance(dtype, pd.ArrowDtype):
            columns[kind] = pd.Series(pa.array(values, dtype.pyarrow_dtype), dtype=dtype)
        else:
            columns[kind] = pd.Series(values, dtype=dtype)
    return pd.DataFrame(columns).assign(noise=rng.normal(size=row_count).round(3), y=y)


def make_serializable(frame):
    """Replace the dtypes that Arrow and JSON do not take from pandas."""
    converted = frame.copy()
    if "sparse" in frame:
        converted["sparse"] = frame["sparse"].sparse.to_dense()
    if "uuid" in frame:
        converted["uuid"] = frame["uuid"].map(str, na_action="ignore")
    return converted


def convert_to_arrow(frame):
    return pa.Table.from_pandas(make_serializable(frame), preserve_index=False).replace_schema_metadata()


def convert_to_polars(frame):
    return polars.from_arrow(convert_to_arrow(frame))


def format_json(frame, **options):
    """Format the rows as pandas does. Its deprecated epoch format is what many clients still send."""
    if "arrow_date32" in frame:
        frame = frame.astype({"arrow_date32": object})
    with warnings.catch_warnings(action="ignore"):
        return json.loads(make_serializable(frame).to_json(**options))


def format_parquet(frame):
    stream = io.BytesIO()
    make_serializable(frame).to_parquet(stream)
    return stream.getvalue()


# Each writes the training file as a user would, or as `foldwise.compare` does with a container.
FILE_WRITERS = {
    "csv.csv": lambda frame, path: frame.to_csv(path, index=False),
    "tsv.tsv": lambda frame, path: frame.to_csv(path, index=False, sep="\t"),
    "pandas.parquet": lambda frame, path: path.write_bytes(format_parquet(frame)),
    "polars.parquet": lambda frame, path: convert_to_polars(frame).write_parquet(path),
    "pandas.feather": write_frame,
    "arrow.feather": lambda frame, path: write_frame(convert_to_frame(convert_to_arrow(frame), "train"), path),
    "polars.feather": lambda frame, path: write_frame(convert_to_frame(convert_to_polars(frame), "train"), path),
}
CONTAINERS = {
    "pandas": lambda frame: frame,
    "objects": lambda frame: frame.astype(object),
    "arrow": convert_to_arrow,
    "polars": convert_to_polars,
    "records": lambda frame: frame.to_dict("records"),
    "columns": lambda frame: frame.to_dict("list"),
}
JSON_BODIES = {
    "iso records": lambda frame: {"dataframe_records": format_json(frame, orient="records", date_format="iso")},
    "epoch records": lambda frame: {"dataframe_records": format_json(frame, orient="records", date_format="epoch")},
    "iso split": lambda frame: {"dataframe_split": format_json(frame, orient="split", date_format="iso")},
    "iso instances": lambda frame: {"instances": format_json(frame, orient="records", date_format="iso")},
}
