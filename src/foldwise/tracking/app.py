"""MLflow's server with a landing page added. `foldwise ui` starts it through the entry point `mlflow.app`."""

from pathlib import Path

lazy from fastapi import FastAPI
lazy from mlflow.server import app as flask_app
lazy from mlflow.server.fastapi_app import create_fastapi_app

LANDING_PAGE_PATH = "/open"


def create_app() -> FastAPI:
    """Return MLflow's application, which also serves app.html at LANDING_PAGE_PATH."""
    landing_page = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    flask_app.add_url_rule(LANDING_PAGE_PATH, endpoint="foldwise_open", view_func=lambda: landing_page)
    return create_fastapi_app(flask_app)
