import pandas as pd

from foldwise.errors import Failure
from foldwise.metrics.classification import MACRO_F1
from foldwise.report.stress_report import write_stress_report


def test_report_plots_all_mechanisms_and_states_a_failure(tmp_path):
    scores = pd.DataFrame({"mechanism": ["mcar", "mar", "mnar"], "share": 0.2, "imputer": "mean"})
    write_stress_report(
        scores=scores.assign(macro_f1=0.7, low=0.6, high=0.8, reason=""),
        unmasked_leaderboard=pd.DataFrame({"imputer": "mean", "macro_f1": 0.8}, index=["mean/none/logistic"]),
        column_losses=Failure("out of memory"),
        metric=MACRO_F1,
        path=tmp_path / "stress.html",
        assets_directory=tmp_path / "stress",
        is_generated=False,
    )
    file_names = {path.name for path in (tmp_path / "stress").iterdir()}
    assert file_names == {"more_gaps.csv", "more_gaps_mcar.svg", "more_gaps_mar.svg", "more_gaps_mnar.svg"}
    assert "could not be measured: out of memory" in (tmp_path / "stress.html").read_text(encoding="utf-8")
