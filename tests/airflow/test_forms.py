"""What the DAGs make of the values in their forms."""

from functools import partial

from alligator_tasks import cli
from alligator_tasks.graphs.index.layout import read_manifest


def build(**values):
    from alligator_tasks.airflow.graph_dag import _build, create_graph_dag

    return _build(create_graph_dag(**values).params.validate())


def accepted(**values):
    from airflow.sdk.definitions.param import ParamsDict

    from alligator_tasks import DataPipeline, Settings
    from alligator_tasks.airflow.form import link_params, triggered_settings

    params = ParamsDict(link_params(Settings()))
    params.update(values)
    return DataPipeline(**triggered_settings(params.validate(), [])).settings


def test_the_form_takes_each_shape_that_a_setting_has(elsewhere):
    values = {"adopt_corrections": ["a", "b"], "target_rows": "[1]", "column_types": {"0": "film"}, "rdf": None}
    settings = elsewhere(partial(accepted, input="a.csv\n\n b.csv", sheet="", **values))
    assert (settings.adopt_corrections, settings.target_rows) == (["a", "b"], [1])
    assert (settings.column_types, settings.inputs) == ({"0": "film"}, ["a.csv", "b.csv"])
    assert (settings.rdf, settings.sheet) == (None, None)


def test_the_graph_dag_reads_a_list_as_the_index_command_does(elsewhere, tmp_path):
    staff = tmp_path / "staff.csv"
    staff.write_bytes("id,label,boss\n1,Пётр Иванов,2\n2,Анна Смирнова,\n".encode("koi8-r"))
    options = ["--encoding", "koi8-r", "--link-columns", "boss"]
    assert cli.main(["index", str(staff), "--output", str(tmp_path / "command"), *options]) == 0

    def identity(folder, **values):
        given = {"sources": [str(staff)], "output": str(tmp_path / folder), "encoding": "koi8-r"} | values
        return elsewhere(partial(build, **given))["identity"]

    wanted = read_manifest(tmp_path / "command").identity
    assert identity("dag", link_columns=["boss", ""], lookups={"Пётр Иванов": "1"}) == wanted
    assert identity("without_links") != wanted
    assert identity("misread", link_columns=["boss"], encoding="cp1251") != wanted
