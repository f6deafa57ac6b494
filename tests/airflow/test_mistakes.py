"""Pipelines in error, under a real scheduler and DAG processor."""

import pytest

from tests.airflow.client import alligator_airflow, wait_for
from tests.airflow.environment import clean_environment
from tests.support.files import many_films
from tests.support.mistakes import IN_AIRFLOW, MISTAKES, write_mistakes

pytestmark = pytest.mark.slow


def test_other_schedules_go_on_and_a_mended_pipeline_comes_back(tmp_path, example_index):
    pipelines = write_mistakes(tmp_path / "pipelines")
    for name in ("sound", "syntax"):
        many_films(tmp_path / "data" / name / "films.csv", 1)
    environment = clean_environment(
        ALLIGATOR_HOME=tmp_path,
        ALLIGATOR_PIPELINES=pipelines,
        ALLIGATOR_GRAPH=example_index,
        AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION=True,
    )
    with alligator_airflow(environment, tmp_path) as (airflow, _):
        assert airflow.get("importErrors")["import_errors"] == []
        assert airflow.get("dags", tags="in error")["total_entries"] == len(MISTAKES | IN_AIRFLOW)
        assert MISTAKES["syntax"] in (tmp_path / "alligator-airflow.txt").read_text()

        names = ("link_sound", "link_syntax")
        for name in names:
            airflow.call("PATCH", f"dags/{name}", {"is_paused": False})
        sound, faulty = (wait_for(lambda name=name: airflow.runs(name), "the schedule")[0] for name in names)
        assert faulty.wait() == "failed"
        assert MISTAKES["syntax"] in faulty.log(faulty.task("report_mistake"))
        assert sound.succeeds().summary()["rows"] == 14
        for name in names:
            airflow.call("PATCH", f"dags/{name}", {"is_paused": True})

        module = pipelines / "typed.py"
        module.write_text(module.read_text().replace("self table", "self, table"))
        wait_for(lambda: airflow.get("dags/link_syntax")["dag_display_name"] == "link_syntax", "the mended DAG")
        assert airflow.get("dags/link_syntax/tasks")["total_entries"] > 6
