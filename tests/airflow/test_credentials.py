"""What a task makes of Connections, the environment and a trigger's configuration."""

import json

import pytest

from alligator_tasks.errors import SettingsError

OURS, OTHER = "http://127.0.0.1:1/api", "http://127.0.0.1:2/api"
CONNECTION = {"AIRFLOW_CONN_ALLIGATOR_LAMAPI": "http://:conn-token@127.0.0.1:1/api"}
ENVIRONMENT = {"ALLIGATOR_GRAPH": OURS, "ALLIGATOR_LAMAPI_TOKEN": "env-token"}


def build(params, shard_count=1, declared=()):
    from alligator_tasks.airflow.form import triggered_settings
    from alligator_tasks.airflow.tasks import PipelineSpec
    from alligator_tasks.pipelines.tables import TablesPipeline

    pipeline = PipelineSpec(TablesPipeline, None, {}).build(triggered_settings(params, declared), shard_count)
    return pipeline.settings, pipeline.storage_options


def as_variable(connection):
    return connection if isinstance(connection, str) else json.dumps(connection)


@pytest.mark.parametrize(
    ("variables", "graph", "expected"),
    [
        (CONNECTION, None, (OURS, "conn-token")),
        (CONNECTION, f"{OURS}/", (f"{OURS}/", "conn-token")),
        (CONNECTION, OTHER, (OTHER, None)),
        (CONNECTION, f"{OURS}/elsewhere", (f"{OURS}/elsewhere", None)),
        (ENVIRONMENT, None, (OURS, "env-token")),
        (ENVIRONMENT, OURS, (OURS, "env-token")),
        (ENVIRONMENT, OTHER, (OTHER, None)),
        ({"ALLIGATOR_LAMAPI_TOKEN": "env-token"}, OTHER, (OTHER, None)),
        (ENVIRONMENT | CONNECTION, None, (OURS, "conn-token")),
        (CONNECTION | {"ALLIGATOR_GRAPH": OTHER}, None, (OTHER, None)),
        (CONNECTION | ENVIRONMENT | {"ALLIGATOR_GRAPH": OTHER}, None, (OTHER, "env-token")),
    ],
)
def test_token_goes_only_to_the_url_that_it_was_configured_for(elsewhere, variables, graph, expected):
    settings, _ = elsewhere(build, {"graph": graph}, **variables)
    assert (settings.graph, settings.lamapi_token) == expected


@pytest.mark.parametrize(
    ("connection", "url"),
    [
        ({"conn_type": "http", "host": "https://localhost/api/", "port": 8443}, "https://localhost:8443/api"),
        ({"conn_type": "http", "host": "localhost", "schema": "https"}, "https://localhost"),
        ({"conn_type": "generic", "host": "localhost:5000", "port": 5000}, "https://localhost:5000"),
        ("https://localhost/a/b", "https://localhost/a/b"),
    ],
)
def test_lamapi_connection_in_any_shape_gives_the_graph(elsewhere, connection, url):
    assert elsewhere(build, {}, AIRFLOW_CONN_ALLIGATOR_LAMAPI=as_variable(connection))[0].graph == url


@pytest.mark.parametrize(
    ("connection", "uri"),
    [
        ("mongodb://localhost:27017", "mongodb://localhost:27017/"),
        ("mongodb://me:p%40ss%2F@localhost/admin?tls=true", "mongodb://me:p%40ss%2F@localhost/admin?tls=true"),
        (
            {"conn_type": "mongo", "host": "localhost:1,localhost:2", "extra": {"replicaSet": "rs", "srv": False}},
            "mongodb://localhost:1,localhost:2/?replicaSet=rs",
        ),
        (
            {"conn_type": "mongo", "host": "localhost", "extra": {"srv": True, "ssl": True}},
            "mongodb+srv://localhost/?ssl=true",
        ),
    ],
)
def test_mongo_connection_wins_over_the_environment(elsewhere, connection, uri):
    variables = {
        "AIRFLOW_CONN_ALLIGATOR_MONGO": as_variable(connection),
        "ALLIGATOR_MONGO_URI": "mongodb://localhost:9",
    }
    assert elsewhere(build, {}, **variables)[0].mongo_uri == uri


def test_storage_connection_becomes_fsspec_options(elsewhere):
    connection = {
        "conn_type": "aws",
        "login": "id",
        "password": "dummy",
        "extra": {"endpoint_url": "http://127.0.0.1:1"},
    }
    _, options = elsewhere(build, {}, ALLIGATOR_STORAGE_CONN_ID="bucket", AIRFLOW_CONN_BUCKET=json.dumps(connection))
    assert options == {"key": "id", "secret": "dummy", "endpoint_url": "http://127.0.0.1:1"}


def test_connection_that_was_named_must_exist(elsewhere):
    with pytest.raises(SettingsError, match='no Airflow Connection "production"; add it, or change mongo_conn_id'):
        elsewhere(build, {}, ALLIGATOR_MONGO_CONN_ID="production")


@pytest.mark.parametrize(
    "name", ["mongo_uri", "lamapi_conn_id", "http_session_ssl_verify", "ranker_model_path", "home"]
)
def test_trigger_cannot_set_what_belongs_to_the_operator(elsewhere, name):
    with pytest.raises(SettingsError, match=f"cannot set {name}; it takes input, output"):
        elsewhere(build, {name: "x"})


def test_dag_author_may_declare_more_params(elsewhere):
    params = {"enrichment": False, "colour": "green"}
    assert elsewhere(build, params, 1, list(params))[0].enrichment is False


def test_blank_fields_change_nothing_and_input_takes_lines(elsewhere):
    settings, _ = elsewhere(
        build, {"input": "a.csv \r\n\nb.csv\n", "output": "", "target_columns": {}, "target_rows": []}
    )
    assert (settings.input, settings.output, settings.target_columns, settings.target_rows) == (
        ["a.csv", "b.csv"],
        None,
        None,
        None,
    )


@pytest.mark.parametrize(("shard_count", "share"), [(1, 32), (3, 10), (4, 8), (1000, 8)])
def test_shards_divide_the_limit_between_them(elsewhere, shard_count, share):
    assert elsewhere(build, {}, shard_count)[0].http_session_limit == share
