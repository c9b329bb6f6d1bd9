import pytest

from foldwise.errors import InputError
from foldwise.tracking.markers import STORE_MARKER_FILE, StoreMarker
from foldwise.tracking.ui import serve_ui


def test_a_project_on_a_server_gets_links_to_it(capsys):
    StoreMarker(experiment_id="7", server_uri="http://127.0.0.1:1").write(STORE_MARKER_FILE)
    serve_ui(port=None)
    assert "Pipelines, best first:\n  http://127.0.0.1:1/#/experiments/7/runs?" in capsys.readouterr().out


def test_a_project_on_another_database_gets_the_command_that_opens_it():
    StoreMarker(experiment_id="7", server_uri="sqlite:///other.db").write(STORE_MARKER_FILE)
    with pytest.raises(InputError, match="mlflow ui --backend-store-uri"):
        serve_ui(port=None)


def test_a_missing_store_is_an_input_error():
    with pytest.raises(InputError, match=r"There is no results/mlflow\.db here"):
        serve_ui(port=None)
