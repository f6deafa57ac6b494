"""`airflow dags test`, which runs a DAG in one process."""

import json
import subprocess
import sys

import pytest

from alligator_tasks.airflow.standalone import airflow_environment, free_port
from tests.airflow.environment import clean_environment, linked_locally
from tests.faults.job import contents
from tests.support.files import many_films


@pytest.mark.slow
@pytest.mark.parametrize("shards", [1, 7])
def test_dags_test_gives_the_bytes_of_the_local_run(tmp_path, example_index, shards):
    films = many_films(tmp_path / "films.csv", 40)
    port = free_port()
    own = {name: value for name, value in airflow_environment(tmp_path, port, port).items() if "AIRFLOW" in name}
    environment = clean_environment(**own, ALLIGATOR_HOME=tmp_path / "home")
    conf = {"input": str(films), "output": str(tmp_path / "airflow"), "graph": str(example_index), "shards": shards}
    for arguments in (["db", "migrate"], ["dags", "test", "link_tables", "--conf", json.dumps(conf)]):
        command = [sys.executable, "-P", "-m", "airflow", *arguments]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    assert f"fetch_shard_tables[{shards - 1}]" in done.stdout or f"map_index={shards - 1}" in done.stdout
    assert contents(tmp_path / "airflow") == linked_locally(films, example_index, tmp_path / "local")
