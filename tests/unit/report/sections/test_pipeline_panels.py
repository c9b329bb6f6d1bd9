from foldwise.report.sections import pipeline_panels
from tests.support.reports import SHAP_ROW_COUNT, build_report_inputs


def count_points(panels_by_pipeline):
    swarms = [panel.swarm for panels in panels_by_pipeline.values() for panel in panels if panel.swarm]
    return sum(len(coordinates) for swarm in swarms for coordinates in swarm["points"].values()) // 2


def test_beeswarms_share_a_bounded_number_of_points(classification_study, monkeypatch):
    inputs = build_report_inputs(classification_study)
    scored_count = 3
    column_count = 5
    assert count_points(pipeline_panels.build_panels(inputs)) == scored_count * column_count * SHAP_ROW_COUNT
    monkeypatch.setattr(pipeline_panels, "MAX_TOTAL_POINTS", 200)
    assert 0 < count_points(pipeline_panels.build_panels(inputs)) <= 200
