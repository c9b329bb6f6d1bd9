"""Free text in any script is a feature, and ids and codes are not."""

import itertools
import uuid

import numpy as np
import pandas as pd
import pytest

from foldwise.data.column_selection import ExclusionReason, find_uninformative_reason
from foldwise.data.schema.columns import ColumnSchema
from foldwise.data.schema.text_column import TextColumn
from foldwise.data.schema.type_detection import detect_column_type
from foldwise.io.frames import read_frame
from tests.support.reviews import SCRIPTS, make_reviews

RNG = np.random.default_rng(0)
COLORS = ["Red", "Blue", "Green", "Black", "White", "Grey", "Pink", "Brown"]
PRODUCTS = ["Shirt", "Jacket", "Sofa", "Lamp", "Kettle", "Chair", "Scarf", "Mug"]
TITLES = list(map(" ".join, itertools.product(COLORS, PRODUCTS)))


def detect_type(texts, name="v"):
    return detect_column_type(TextColumn(read_frame(pd.DataFrame({name: texts}), "train"), name, missing_markers=()))


def draw_strings(alphabet, length):
    return ["".join(RNG.choice(list(alphabet), length)) for _ in range(64)]


@pytest.mark.parametrize("script", SCRIPTS)
def test_short_reviews_are_text(script):
    assert detect_type(make_reviews(60, script, word_range=(3, 7))["review"]) == "text"


@pytest.mark.parametrize(
    "titles",
    [
        TITLES,
        [
            f"{color}色{product}"
            for color in "红蓝绿黑白灰粉棕"
            for product in draw_strings("棉衬衫外套沙发台灯", 3)[:8]
        ],
    ],
)
def test_short_product_titles_are_text(titles):
    assert detect_type(titles, "product_name") == "text"


@pytest.mark.parametrize(("copy_count", "expected_type"), [(3, "text"), (6, "category")])
def test_repeated_sentences_are_text_unless_they_can_be_categories(copy_count, expected_type):
    assert detect_type(make_reviews(60)["review"].repeat(copy_count).tolist()) == expected_type


IDS = {
    "uuid": [str(uuid.UUID(bytes=RNG.bytes(16))) for _ in range(64)],
    "hash": [RNG.bytes(20).hex() for _ in range(64)],
    "token": draw_strings("abcdefghijKLMNOPQRST+/", 40),
    "contact": [f"{title.replace(' ', '.')}@example.com" for title in TITLES],
    "link": [f"https://example.com/{title.replace(' ', '/')}" for title in TITLES],
    "reference": [f"Order {code}" for code in draw_strings("ABCDEFGHIJKLMNOP", 6)],
    "postcode": [f"AB{index} {index % 9}CD" for index in range(64)],
    "编号": [f"客户订单编号{index:06d}号A" for index in range(64)],
    "车牌": [f"{'京沪粤苏'[index % 4]}A{code}" for index, code in enumerate(draw_strings("0123456789XYZ", 5))],
    "姓名": draw_strings("王李张刘陈杨伟芳娜敏静丽强磊军洋", 3),
    "full_name": TITLES,
    "customer": TITLES,
}


@pytest.mark.parametrize("name", IDS)
def test_ids_and_codes_are_excluded(name):
    column = ColumnSchema(name, detect_type(IDS[name], name))
    assert find_uninformative_reason(column, pd.Series(IDS[name])) is ExclusionReason.ID_LIKE
