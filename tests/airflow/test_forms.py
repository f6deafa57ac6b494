"""What the DAGs make of the values in their forms."""

from contextlib import suppress
from functools import partial

import pytest

from alligator_tasks import cli
from alligator_tasks.errors import GraphError, SettingsError
from alligator_tasks.graphs.index.layout import read_manifest
from tests.support.files import write_rows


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


def test_a_path_may_be_pasted_with_its_quotes(elsewhere):
    settings = elsewhere(partial(accepted, input="\"/srv/a b.csv\"\n'/srv/c.csv'", graph=' "/srv/list.csv" '))
    assert (settings.inputs, settings.graph) == (["/srv/a b.csv", "/srv/c.csv"], "/srv/list.csv")


def offered_connection_types():
    from airflow.api_fastapi.core_api.services.ui.connections import HookMetaService
    from airflow.providers_manager import ProvidersManager

    return {each.connection_type for each in HookMetaService.hook_meta_data() if each.hook_name} & {
        kind for kind, hook in ProvidersManager().hooks.items() if hook
    }


def test_the_form_for_connections_offers_each_type_that_the_manual_names(elsewhere):
    assert elsewhere(offered_connection_types) >= {"aws", "http", "mongo", "postgres", "sqlite"}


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


def outcomes(name, texts):
    """The setting's value for each text, or None where the first task refuses it."""

    def outcome(text):
        with suppress(SettingsError):
            return getattr(accepted(**{name: text}), name)

    return list(map(outcome, texts))


def test_a_typed_number_is_read_or_refused(elsewhere):
    shares = {".9": 0.9, "0,9": 0.9, " 0.05 ": 0.05, ",875": 0.875, "1.0": 1, "0": 0, 0.7: 0.7}
    shares |= dict.fromkeys(["95", "1.5", "90%", "-0.1", "high", "0.9.1", ".", 95])
    assert elsewhere(outcomes, "match_threshold", list(shares)) == list(shares.values())
    numbers = [*range(0, 1300, 37), 1, 999, 1000, 1001, 1019, 1024, 1025, 10240]
    for name, allowed in (("shards", range(1, 1025)), ("header_row", range(1001))):
        wanted = [each if each in allowed else None for each in numbers]
        assert elsewhere(outcomes, name, [*map(str, numbers), "2,5", "1,000", "03"]) == [*wanted, None, None, 3]


def test_the_graph_dag_checks_a_build_against_what_was_typed(elsewhere, tmp_path):
    firms = write_rows(tmp_path / "firms.csv", [["id", "label"], ["1", "Norvex"], ["2", "Calder"]])
    given = {"sources": [str(firms)], "output": str(tmp_path / "index")}
    for typed, error, message in (
        ({"min_entities": "3"}, GraphError, "min_entities is 3"),
        ({"lookups": '{"Norvex": "2"}'}, GraphError, "does not find 2"),
        ({"lookups": "{Norvex: 2}"}, SettingsError, '"Sample look-ups" cannot be'),
    ):
        with pytest.raises(error, match=message):
            elsewhere(partial(build, **given, **typed))
    elsewhere(partial(build, **given))
    write_rows(firms, [["id", "label"], ["1", "Norvex"]])
    assert elsewhere(partial(build, **given, max_shrink=",6"))["entities"] == 1
