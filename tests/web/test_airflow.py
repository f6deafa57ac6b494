"""With `airflow_url` set, a real Airflow does the linking."""

import pytest

from alligator_tasks.settings import load_settings
from tests.airflow.client import alligator_airflow
from tests.airflow.environment import clean_environment
from tests.web.client import AMMAN, CITIES, SPRINGFIELD, TOKYO, Table

pytestmark = pytest.mark.slow


def test_uploads_and_relinks_are_linked_by_the_dag(start, store, home, lamapi, tmp_path):
    db_name = load_settings().db_name
    environment = clean_environment(ALLIGATOR_HOME=home, ALLIGATOR_DB_NAME=db_name)
    with alligator_airflow(environment, tmp_path) as (airflow, _):
        login = {"airflow_url": airflow.url, "airflow_password": airflow.password}
        table = Table(start(**login), "a/b ü")
        table.link(CITIES, {"NE": {"City": "LOCATION"}}, settings={"target_rows": [0, 1]})
        assert table.ids() == [TOKYO, AMMAN, ""] and "Country_id" not in table.download()[0]
        table.decide(0, [0], SPRINGFIELD)
        assert table.relink().ids() == [SPRINGFIELD, AMMAN, ""] and table.get("/queue")["pending"] == 0
        assert [run.wait() for run in airflow.runs("link_tables")] == ["success"] * 2
        assert [each["produced_by"]["pipeline"] for each in store.db.tables.find()] == ["tables"]

        airflow.call("PATCH", "dags/link_tables", {"is_paused": True})
        table.api.post(f"{table.url}/relink")
        assert "is paused" in table.ended()["error"] and table.ids()[0] == SPRINGFIELD
        airflow.call("PATCH", "dags/link_tables", {"is_paused": False})

        # The server has this graph's token, but Airflow does not.
        table.api.app.state.service.workers.close()
        tokenless = Table(start(graph=lamapi.url, **login), "other")
        tokenless.send_rows(CITIES)
        assert "token" in tokenless.ended()["error"].partition("failed in Airflow:")[2].lower()

        stranger = Table(start(airflow_url=airflow.url, airflow_password="not-the-one", db_name=f"{db_name}_2"))
        stranger.send_rows(CITIES)
        error = stranger.ended()["error"]
        assert "refuses the login" in error and "not-the-one" not in error
