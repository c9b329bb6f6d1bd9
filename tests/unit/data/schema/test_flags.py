import pickle

import numpy as np
import pandas as pd

from foldwise.io.frames import read_frame
from tests.support.datasets import make_noise_table
from tests.support.studies import build_study


def test_saved_model_recognizes_a_flag_without_storing_its_value(tmp_path):
    table = make_noise_table(90, column_count=1).assign(remark=np.resize(["Overdue", "", ""], 90))
    preprocessor = build_study(tmp_path, table).model.data_preprocessor
    new_rows = read_frame(pd.DataFrame({"x0": 0.5, "remark": ["Overdue", "OVERDUE", None, "paid"]}), "new")
    assert preprocessor.transform(new_rows).features["remark"].tolist() == ["yes", "yes", "no", "no"]
    assert b"overdue" not in pickle.dumps(preprocessor).lower()
