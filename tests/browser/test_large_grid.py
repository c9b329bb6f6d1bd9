"""The report and MLflow's UI in a browser, on over 100 pipelines with costs, long names and a model that fails."""

import re
import shutil
import signal

import pytest
from playwright.sync_api import expect

from tests.support.pages import (
    assert_is_readable,
    expand_all,
    filter_leaderboard,
    get_first_direction_caption,
    get_printed_pages,
    get_table_rows,
    open_pipeline,
)
from tests.support.processes import BIN_DIRECTORY, filter_running, find_free_port, run_server, wait_until
from tests.support.projects import REPOSITORY_ROOT, Project
from tests.support.snippets import extract_load_snippet
from tests.support.tables import make_classification_table, read_csv_as_text

pytestmark = pytest.mark.slow
expect.set_options(timeout=60_000)

LONG_MODEL_NAME = "a_logistic_model_with_a_very_long_name"
LONG_COLUMN_NAME = "the amount that the customer still owes on the first of the month"
IMPUTERS = ["mean", "median", "constant", "distribution", "knn", "native"]
PIPELINE_NAME = "knn/none/xgboost"
STANDING_COLUMN = "tags.`foldwise.standing`"


@pytest.fixture(scope="module")
def large_project(tmp_path_factory):
    linear_models = [
        {"name": f"{LONG_MODEL_NAME}_{exponent}", "method": "logistic", "C": 10.0**-exponent} for exponent in range(8)
    ]
    failing_model = {"method": "custom_methods.FaultyClassifier", "only": {"imputers": ["mean"]}}
    project = Project.create(
        tmp_path_factory.mktemp("large"),
        make_classification_table(240).rename(columns={"a": LONG_COLUMN_NAME}),
        imputers=IMPUTERS,
        models=[*linear_models, "lightgbm", "xgboost", failing_model],
        folds=2,
        racing=False,
        metric="cost",
        costs={"yes": {"no": 5}, "no": {"yes": 1}},
    )
    shutil.copy(REPOSITORY_ROOT / "tests/support/custom_methods.py", project.directory)
    (project.directory / "fault").write_text("value_error")
    project.run_snakemake()
    assert len(project.read_leaderboard()) == 106
    return project


@pytest.fixture
def report_page(large_project, open_report):
    return open_report(large_project.results / "report.html")


def run_foldwise_ui(directory):
    port = find_free_port()
    return run_server([BIN_DIRECTORY / "foldwise", "ui", "--port", port], directory, f"http://127.0.0.1:{port}/health")


@pytest.fixture(scope="module")
def ui_urls(large_project):
    """The URLs that `foldwise ui` prints, while it runs."""
    log_path = large_project.directory / "server.log"
    with run_foldwise_ui(large_project.directory):
        wait_until(lambda: "Ctrl-C" in log_path.read_text())
        urls = re.findall(r"http://\S+", log_path.read_text())
        yield dict(zip(("pipelines", "imputers", "history", "report"), urls, strict=True))


@pytest.fixture
def ui_page(browser):
    """A browser page that can reach only the loopback interface."""
    page = browser.new_page(viewport={"width": 2000, "height": 1100})
    page.context.route(lambda url: url.startswith("http") and "//127.0.0.1:" not in url, lambda route: route.abort())
    yield page
    page.close()


@pytest.fixture(scope="module")
def matched_mean_costs(large_project):
    """Each imputer's mean cost over the models that accept missing values, which are all that `native` has."""
    leaderboard = large_project.read_leaderboard()
    matched_pipelines = leaderboard[leaderboard["model"].isin(["lightgbm", "xgboost"])]
    return matched_pipelines.groupby("imputer")["cost"].mean().to_dict()


@pytest.fixture(scope="module")
def pipeline_run(large_project):
    [run] = [run for run in large_project.search_runs() if run.info.run_name == PIPELINE_NAME]
    return run


def test_report_is_readable(report_page):
    assert_is_readable(report_page)


def test_report_describes_the_costs(report_page):
    first_screen = report_page.inner_text("#verdict")
    assert "Cost per row is the cost of the prediction errors" in first_screen
    assert "5 for 'yes' predicted as 'no'" in first_screen


def test_leaderboard_lists_every_pipeline(large_project, report_page):
    expand_all(report_page)
    rows = get_table_rows(report_page, "leaderboard")
    assert [row["pipeline"] for row in rows] == large_project.read_leaderboard().index.tolist()


def test_failed_pipeline_has_a_reason_and_no_rank(report_page):
    expand_all(report_page)
    assert get_table_rows(report_page, "leaderboard")[-1]["rank"] == ""
    assert "injected fault" in open_pipeline(report_page, "mean/none/FaultyClassifier").inner_text()


def test_pipeline_can_be_filtered_and_opened_before_and_after_a_reload(large_project, report_page):
    costs = large_project.read_leaderboard()["cost"]
    for _ in range(2):
        expand_all(report_page)
        assert len(get_table_rows(report_page, "leaderboard")) == len(costs)
        filter_leaderboard(report_page, PIPELINE_NAME)
        [row] = get_table_rows(report_page, "leaderboard")
        assert float(row["behind the best"]) == pytest.approx(costs[PIPELINE_NAME] - costs.min(), abs=6e-4)
        expect(report_page.get_by_text(f"1 of {len(costs)} rows")).to_be_visible()
        assert open_pipeline(report_page, PIPELINE_NAME).locator("table, .swarm").count() == 3
        assert "it raises the probability of class 'yes'" in get_first_direction_caption(report_page)
        report_page.reload()


def test_print_has_the_open_sections_and_repeats_table_headings(report_page):
    expand_all(report_page)
    printed_pages = get_printed_pages(report_page)
    assert "ensemble_size:" in " ".join(printed_pages)
    leaderboard_row_pattern = r"\d\.\d{3} \d\.\d{3} (yes|no)( \d\.\d{3}){4}"
    leaderboard_pages = [text for text in printed_pages if re.search(leaderboard_row_pattern, text)]
    assert len(leaderboard_pages) > 1
    assert all("rank pipeline" in text for text in leaderboard_pages)


def test_report_averages_over_matched_pipelines(report_page, matched_mean_costs):
    expand_all(report_page)
    rows = get_table_rows(report_page, "levels")
    costs = {row["component"]: float(row["cost"]) for row in rows if row["axis"] == "imputer"}
    assert costs == pytest.approx(matched_mean_costs, abs=6e-4)


def test_mlflow_averages_over_matched_pipelines(large_project, matched_mean_costs):
    runs = [run for run in large_project.search_runs("level") if run.data.params["axis"] == "imputer"]
    assert {run.info.run_name: run.data.metrics["cost"] for run in runs} == pytest.approx(matched_mean_costs, abs=1e-6)
    for run in runs:
        assert run.data.metrics["cost_low"] < matched_mean_costs[run.info.run_name] < run.data.metrics["cost_high"]


def test_run_duration_is_the_compute_time(large_project, pipeline_run):
    fold_scores = large_project.read_json(f"cells/{PIPELINE_NAME}/metrics.json")["folds"]
    seconds = sum(sum(fold_scores[f"{stage}_seconds"]) for stage in ("impute", "fit", "predict"))
    assert pipeline_run.info.end_time - pipeline_run.info.start_time == pytest.approx(1000 * seconds, abs=2)


def test_run_names_its_dataset(pipeline_run):
    assert [dataset_input.dataset.name for dataset_input in pipeline_run.inputs.dataset_inputs] == ["train.csv"]


def test_run_logs_class_metrics_only_overall(pipeline_run):
    assert {"f1/yes", "fold_cost", "macro_precision"} <= set(pipeline_run.data.metrics)
    assert "fold_f1/yes" not in pipeline_run.data.metrics


def test_run_has_a_table_of_all_scores(large_project, pipeline_run):
    artifacts = large_project.create_mlflow_client().list_artifacts(pipeline_run.info.run_id)
    assert "scores.csv" in [artifact.path for artifact in artifacts]
    table = read_csv_as_text(large_project.results / "cells" / PIPELINE_NAME / "scores.csv").set_index("metric")
    expected = large_project.read_json(f"cells/{PIPELINE_NAME}/metrics.json")["folds"]["specificity/yes"][1]
    assert float(table.loc["specificity/yes", "fold_1"]) == pytest.approx(expected, rel=1e-5)


def expect_pipelines_view(page):
    for column in ("cost", "roc_auc", "imputer"):
        expect(page.get_by_role("columnheader").get_by_text(column, exact=True)).to_be_visible()


def test_pipelines_view_survives_a_reload_and_going_back(large_project, ui_urls, ui_page):
    first_run_link = ui_page.locator('[row-index="0"]').get_by_role("link").first
    ui_page.goto(ui_urls["pipelines"])
    expect_pipelines_view(ui_page)
    pipeline_name = first_run_link.text_content()
    costs = large_project.read_leaderboard()["cost"]
    assert costs[pipeline_name] == costs.min()

    ui_page.reload()
    expect_pipelines_view(ui_page)
    first_run_link.click()
    ui_page.get_by_role("tab", name="Artifacts").click()
    with ui_page.expect_response(lambda response: "confusion.png" in response.url) as response_info:
        ui_page.get_by_text("confusion.png", exact=True).first.click()
    figure_path = large_project.results / "cells" / pipeline_name / "confusion.png"
    assert response_info.value.body() == figure_path.read_bytes()

    while "/runs?" not in ui_page.url:
        ui_page.go_back()
    expect_pipelines_view(ui_page)
    ui_page.get_by_role("button", name="Views").click()
    ui_page.get_by_text("Resamplers, on matched pipelines").click()
    expect(ui_page.get_by_role("link", name="class_weight", exact=True)).to_be_visible()


def get_cell(page, run_name, column):
    """Return the locator of a run's value in the runs table, whose pinned columns are rows of their own."""
    row = page.get_by_role("row").filter(has=page.get_by_role("link", name=run_name, exact=True)).first
    return page.locator(f'[row-id="{row.get_attribute("row-id")}"] [col-id="{column}"]')


def show_charts(page):
    page.locator('label:has(input[value="CHART"])').click()


def test_imputers_view_shows_each_standing_and_has_a_labelled_chart(large_project, ui_urls, ui_page):
    marginal_means = read_csv_as_text(large_project.results / "report/levels.csv").query("axis == 'imputer'")
    [recommended] = marginal_means.query("standing == 'recommended'")["level"]
    ui_page.set_viewport_size({"width": 1280, "height": 800})
    ui_page.goto(ui_urls["imputers"])
    for imputer in IMPUTERS:
        standing = get_cell(ui_page, imputer, STANDING_COLUMN)
        expect(standing).to_be_in_viewport(ratio=1)
        expect(standing).to_contain_text("recommended" if imputer == recommended else f" {recommended}")

    show_charts(ui_page)
    for _ in range(2):
        chart = ui_page.get_by_test_id("experiment-view-compare-runs-card").first
        expect(chart.get_by_role("heading").first).to_have_text("cost")
        for imputer, cost in marginal_means.set_index("level")["cost"].astype(float).items():
            expect(chart.get_by_text(imputer, exact=True)).to_be_visible()
            expect(chart.get_by_text(f"{cost:.2f}", exact=True).first).to_be_visible()
        ui_page.reload()


def test_the_recommended_pipeline_and_the_contenders_are_marked(large_project):
    verdict = large_project.read_json("verdict.json")
    expected = dict.fromkeys(verdict["contenders"], "contender: may be best") | {verdict["recommended"]: "recommended"}
    standings = {run.info.run_name: run.data.tags.get("foldwise.standing") for run in large_project.search_runs()}
    assert {name: standing for name, standing in standings.items() if standing} == expected


def test_history_view_shows_the_estimate_and_the_version(large_project, ui_urls, ui_page):
    score = large_project.read_json("final.json")["estimate"]["score"]
    ui_page.goto(ui_urls["history"])
    expect(get_cell(ui_page, "summary", "tags.`foldwise.model_version`")).to_have_text("1")
    assert float(get_cell(ui_page, "summary", "metrics.`estimate_cost`").inner_text()) == pytest.approx(score)


def test_the_menu_has_no_view_of_an_axis_with_one_component(ui_urls, ui_page):
    ui_page.goto(ui_urls["pipelines"])
    ui_page.get_by_role("button", name="Views").click()
    expect(ui_page.get_by_text("Models, on matched pipelines")).to_be_visible()
    expect(ui_page.get_by_text("Feature sets, on matched pipelines")).to_have_count(0)


def test_imputer_run_shows_all_figures_in_one_row(ui_urls, ui_page):
    ui_page.set_viewport_size({"width": 1280, "height": 800})
    ui_page.goto(ui_urls["imputers"])
    ui_page.get_by_role("link", name="knn", exact=True).click()
    ui_page.get_by_role("tab", name="Artifacts").click()
    ui_page.get_by_text("side_by_side.html", exact=True).first.click()
    page = ui_page.frame_locator("iframe")
    expect(page.locator("figure b")).to_have_text(IMPUTERS)
    assert len({figure.bounding_box()["y"] for figure in page.locator("figure img").all()}) == 1
    shap_figure = page.get_by_alt_text("The SHAP values")
    fitted_width = shap_figure.bounding_box()["width"]
    page.get_by_label("Enlarge").check()
    assert shap_figure.bounding_box()["width"] > 2 * fitted_width


def test_a_runs_dataset_shows_its_schema_and_row_count(ui_urls, ui_page):
    ui_page.goto(ui_urls["imputers"])
    ui_page.get_by_role("link", name="knn", exact=True).click()
    ui_page.get_by_text("train.csv").first.click()
    drawer = ui_page.get_by_role("dialog")
    expect(drawer).to_contain_text("num rows: 240")
    expect(drawer.get_by_text(LONG_COLUMN_NAME)).to_be_visible()


def toggle_column(page, name):
    page.get_by_test_id("column-selection-dropdown").first.click()
    page.get_by_placeholder("Search columns").fill(name)
    page.locator('[class*="tree-title"]').filter(has_text=re.compile(f"^{name}$")).click()
    page.keyboard.press("Escape")


def test_a_link_keeps_the_users_layout_of_each_project_on_one_port(large_project, ui_urls, ui_page):
    def get_header(name):
        return ui_page.get_by_role("columnheader").get_by_text(name, exact=True)

    def open_link(link_name):
        ui_page.goto(ui_urls[link_name])
        expect(get_header("cost")).to_be_visible()

    open_link("pipelines")
    toggle_column(ui_page, "roc_auc")
    expect(get_header("roc_auc")).to_have_count(0)
    show_charts(ui_page)
    charts = ui_page.get_by_test_id("experiment-view-compare-runs-card")
    charts.first.get_by_test_id("experiment-view-compare-runs-card-menu").click()
    ui_page.get_by_test_id("experiment-view-compare-runs-card-delete").click()
    expect(charts.first.get_by_role("heading").first).to_have_text("roc_auc")

    # To the browser, a store with another project id is another project.
    client = large_project.create_mlflow_client()
    experiment = client.get_experiment_by_name("foldwise")
    own_project_id = experiment.tags["foldwise.project"]
    for project_id, is_edited in [(own_project_id, True), ("other", False), (own_project_id, True)]:
        client.set_experiment_tag(experiment.experiment_id, "foldwise.project", project_id)
        open_link("imputers")
        expect(get_header("roc_auc")).to_have_count(0 if is_edited else 1)
        show_charts(ui_page)
        expect(charts.first.get_by_role("heading").first).to_have_text("roc_auc" if is_edited else "cost")


def test_report_menu_works_inside_mlflow(ui_urls, ui_page):
    ui_page.goto(ui_urls["report"])
    for _ in range(2):
        report = ui_page.frame_locator("iframe")
        report.get_by_role("link", name="Methods").click()
        expect(report.locator(".quote")).to_be_in_viewport()
        ui_page.reload()


def test_registered_model_shows_its_score_and_how_to_load_it(large_project, ui_urls, ui_page):
    base_url, _, _ = ui_urls["pipelines"].partition("/open")
    model_url = f"{base_url}/#/models/foldwise"
    ui_page.goto(model_url)
    expect(ui_page.get_by_text("mlflow.pyfunc.load_model").first).to_be_visible()
    ui_page.goto(f"{model_url}/versions/1")
    score = large_project.read_json("final.json")["estimate"]["score"]
    expect(ui_page.get_by_text(f"{score:.3f} (95%").first).to_be_visible()
    version = large_project.create_mlflow_client().get_model_version("foldwise", "1")
    assert ui_page.locator("pre").first.inner_text().strip() == extract_load_snippet(version.description)
    report_tab = open_link_in_new_tab(ui_page, "Read the report")
    expect(report_tab.frame_locator("iframe").locator("#verdict")).to_be_visible()


def open_link_in_new_tab(page, link_name):
    with page.expect_popup() as popup_info:
        page.get_by_role("link", name=link_name).click()
    return popup_info.value


def test_standard_mlflow_ui_links_to_the_runs_and_the_report(large_project, ui_page, tmp_path):
    port = find_free_port()
    store_uri = f"sqlite:///{large_project.results}/mlflow.db"
    command = [BIN_DIRECTORY / "mlflow", "ui", "--backend-store-uri", store_uri, "--workers", 1, "--port", port]
    with run_server(command, tmp_path, f"http://127.0.0.1:{port}/health"):
        ui_page.goto(f"http://127.0.0.1:{port}")
        ui_page.get_by_role("link", name="foldwise", exact=True).click()
        expect(ui_page.get_by_text("on new rows.").first).to_be_visible()
        ui_page.locator('[data-component-id="mlflow.experiment.metadata_editor.expand_button"]').click()
        expect(ui_page.get_by_text("The runs are under Model training")).to_be_visible()
        imputers_tab = open_link_in_new_tab(ui_page, "the imputers")
        expect(imputers_tab.get_by_role("link", name="distribution", exact=True)).to_be_visible()
        report_tab = open_link_in_new_tab(ui_page, "Read the report")
        expect(report_tab.frame_locator("iframe").locator("#verdict")).to_be_visible()


def test_sighup_stops_the_server_and_its_children(large_project, tmp_path):
    directory = shutil.copytree(large_project.directory, tmp_path / "copy")
    with run_foldwise_ui(directory) as server:
        processes = [server, *server.children(recursive=True)]
        server.send_signal(signal.SIGHUP)
        wait_until(lambda: not filter_running(processes))
