"""The examples in the manual work as printed."""

import os
import re
import subprocess
from pathlib import Path

from tests.support.files import ALLIGATOR, EXAMPLES, ROOT, read_records


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def save_pipeline(folder):
    (folder / "my_pipelines").mkdir()
    (folder / "my_pipelines" / "offices.py").write_text(blocks("pipelines.md", "python")[0])
    return folder / "my_pipelines"


def define(code):
    names = {}
    exec(code, names)
    dag = names["dag"]
    dag.validate()
    return dag.dag_id, {task.task_id: task.downstream_task_ids for task in dag.tasks}, list(dag.params)


def test_pipeline_example_links_a_table(tmp_path):
    save_pipeline(tmp_path)
    (tmp_path / "examples").symlink_to(EXAMPLES)
    environment = os.environ | {"PATH": os.pathsep.join([str(Path(ALLIGATOR).parent), os.environ["PATH"]])}
    subprocess.run(["sh", "-ec", blocks("pipelines.md", "sh")[0]], cwd=tmp_path, env=environment, check=True)
    first = read_records(tmp_path / "linked" / "cities.csv")[0]
    assert (first["City_name"], first["State_name"], first["Country_id"]) == ("Springfield", "Illinois", "Q30")
    assert "Population_id" not in first


def test_own_dag_example_puts_the_group_between_its_tasks(tmp_path, elsewhere):
    code, group = blocks("pipelines.md", "python")[1], "offices_dataset_pipeline_task_group"
    dag_id, edges, _ = elsewhere(define, code, ALLIGATOR_PIPELINES=save_pipeline(tmp_path))
    assert dag_id == "nightly"
    assert edges["download"] == {f"{group}.onboard.onboard_offices"}
    assert edges[f"{group}.complete_offices"] == {"load"}


def test_graph_dag_example_is_valid(elsewhere):
    assert elsewhere(define, blocks("airflow.md", "python")[0])[0] == "build_staff"


def test_the_form_has_the_fields_that_the_manual_marks(elsewhere):
    _, _, params = elsewhere(define, (ROOT / "dags" / "link.py").read_text())
    assert "input" in params
    assert params == re.findall(r"^\| `(\w+)` .*\| option, form", (ROOT / "docs" / "settings.md").read_text(), re.M)


def test_every_field_of_the_graph_form_is_in_the_manual(elsewhere):
    _, _, params = elsewhere(define, blocks("airflow.md", "python")[0])
    page = (ROOT / "docs" / "airflow.md").read_text()
    assert "sources" in params
    assert [name for name in params if f"`{name}`" not in page] == []
