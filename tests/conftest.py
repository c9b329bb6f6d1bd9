"""Fixtures that all test directories share."""

import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits
lazy from playwright.sync_api import sync_playwright

from tests.support.tables import SPECIAL_COLUMN_NAMES, make_classification_table
lazy from tests.support.projects import SMALL_GRID, Project

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")
os.environ.pop("MLFLOW_TRACKING_URI", None)
# Parallel tests share the cores. A run's further workers would then only import the libraries again.
os.environ["LOKY_MAX_CPU_COUNT"] = str(
    max(os.process_cpu_count() // int(os.getenv("PYTEST_XDIST_WORKER_COUNT", "1")), 1)
)


@pytest.fixture(scope="session", autouse=True)
def single_thread():
    """Use one thread, as the workflow's workers do. Parallel tests would otherwise oversubscribe the cores."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def public_data_directory():
    directory = os.environ.get("FOLDWISE_DATA")
    if not directory:
        pytest.skip("FOLDWISE_DATA does not name the directory of the public data sets")
    return Path(directory).resolve()


@pytest.fixture
def project(tmp_path):
    return Project.create(tmp_path / "project")


@pytest.fixture(scope="session")
def finished_project(tmp_path_factory):
    """A complete run, for tests that only read. Its directory, columns and classes have special characters."""
    table = make_classification_table(300, classes=["stay", "=流失", ">50K"]).rename(columns=SPECIAL_COLUMN_NAMES)
    directory = tmp_path_factory.mktemp("finished") / "mon dossier é"
    grid = SMALL_GRID | {"imputers": ["knn", "distribution", "native"], "models": ["logistic", "lightgbm"]}
    project = Project.create(directory, table.head(240), predict="new.csv", holdout=0.15, **grid)
    table.tail(60).drop(columns="y").iloc[::-1].to_csv(directory / "new.csv", index=False)
    project.output = project.run_snakemake().stderr
    return project


@pytest.fixture(scope="session")
def browser():
    executable = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not executable:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=["--disable-background-networking"])


@pytest.fixture
def open_report(browser):
    """Open pages, and afterwards check that none made a request, ran an injected script or raised an error."""
    pages = []
    problems = []

    def open_page(path, width=1280, height=800):
        def record_request(request):
            if request.url != path.as_uri():
                problems.append(request.url)

        page = browser.new_page(viewport={"width": width, "height": height})
        page.on("request", record_request)
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on("dialog", problems.append)
        page.goto(path.as_uri())
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert problems == []
