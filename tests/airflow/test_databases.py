"""Which SQL databases a task reaches."""

import json

import pytest

from alligator_tasks.errors import SettingsError

ALLOWED = {"ALLIGATOR_SQL_CONN_IDS": "reports, warehouse"}
OWN = "postgresql://me:w0rd@127.0.0.1:1/shop?table=films"


def databases(params):
    from alligator_tasks.airflow.form import triggered_settings
    from alligator_tasks.airflow.tasks import PipelineSpec
    from alligator_tasks.pipelines.tables import TablesPipeline
    from alligator_tasks.tables.sql.address import address_of

    pipeline = PipelineSpec(TablesPipeline, None, {}).build(triggered_settings(params, []), 1)
    addresses = [address_of(each, "input") for each in pipeline.settings.inputs]
    return [(pipeline.get_database(each), each.table or each.query) for each in addresses]


def shown():
    from alligator_tasks.airflow.taskgroup import create_link_dag
    from alligator_tasks.pipelines.tables import TablesPipeline

    dag = create_link_dag(TablesPipeline)
    return f"{dag.doc_md} {[dag.params.get_param(name).schema for name in dag.params]}"


@pytest.mark.parametrize("name", ["input", "output"])
@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("sqlite:////srv/store/alligator_tasks.sqlite?table=tables", "never by its URL"),
        (" SQLite+pysqlite:///airflow.db?table=connection", "never by its URL"),
        (OWN.replace("films", "staff"), "never by its URL"),
        ("conn://airflow_db?table=connection", 'may not use the Connection "airflow_db".*: reports, warehouse'),
        ("conn://warehouse?table=t&host=127.0.0.2", "must have the form"),
    ],
)
def test_a_trigger_reaches_no_database_that_is_not_allowed(elsewhere, name, url, cause):
    for value in [url, *([["films.csv", url], f"films.csv\n{url}"] if name == "input" else [])]:
        with pytest.raises(SettingsError, match=cause) as refusal:
            elsewhere(databases, {name: value}, ALLIGATOR_INPUT=OWN, **ALLOWED)
        assert "w0rd" not in str(refusal.value)


def test_no_connection_is_allowed_by_default_and_no_trigger_can_allow_one(elsewhere):
    with pytest.raises(SettingsError, match="allows are: none"):
        elsewhere(databases, {"input": "conn://warehouse?table=t"})
    with pytest.raises(SettingsError, match="cannot set sql_conn_ids"):
        elsewhere(databases, {"input": "conn://warehouse?table=t", "sql_conn_ids": "warehouse"})


def copied(origin, output):
    from alligator_tasks.airflow.connections import refuse_copies
    from alligator_tasks.settings import load_settings

    settings = load_settings({"input": "stored:shop/staff", "output": output})
    refuse_copies(settings, load_settings(), lambda dataset: {"staff": origin} if dataset == "shop" else {})


@pytest.mark.parametrize(
    "origin", ["conn://payroll?table=staff", "conn://reports2?query", "sqlite:////srv/a.db?table=staff"]
)
def test_a_trigger_cannot_write_out_the_stored_rows_of_another_database(elsewhere, origin):
    with pytest.raises(SettingsError, match="from a database that a trigger may not use"):
        elsewhere(copied, origin, "/tmp/out", **ALLOWED)


def test_a_trigger_may_relink_them_in_place_and_write_out_others(elsewhere):
    for origin, output in (
        ("conn://payroll?query", "none"),
        ("conn://reports?query", "out"),
        ("/srv/staff.csv", "out"),
    ):
        assert elsewhere(copied, origin, output, **ALLOWED) is None


def test_a_trigger_cannot_send_a_pipelines_own_rows_elsewhere_unless_it_may_read_them(elsewhere):
    for own, params in ((OWN, {}), (OWN, {"input": OWN}), ("conn://payroll?table=staff", {})):
        with pytest.raises(SettingsError, match="may not send the rows of") as refusal:
            elsewhere(databases, params | {"output": "/tmp/out"}, ALLIGATOR_INPUT=own, **ALLOWED)
        assert "w0rd" not in str(refusal.value)
    assert elsewhere(databases, {"output": "none"}, ALLIGATOR_INPUT=OWN)
    allowed = {"ALLIGATOR_INPUT": "conn://warehouse?table=t", "AIRFLOW_CONN_WAREHOUSE": "sqlite:////srv/shop.db"}
    assert elsewhere(databases, {"output": "/tmp/out"}, **allowed, **ALLOWED)


def test_a_pipelines_own_database_needs_no_leave_and_its_password_is_not_shown(elsewhere):
    ((database, _),) = elsewhere(databases, {}, ALLIGATOR_INPUT=OWN)
    assert (database.name, database.password) == ("shop", "w0rd")
    text = elsewhere(shown, ALLIGATOR_INPUT=OWN, ALLIGATOR_OUTPUT=OWN)
    assert "127.0.0.1:1/shop" in text and "w0rd" not in text


@pytest.mark.parametrize(
    ("connection", "place", "options"),
    [
        ("sqlite:////srv/shop.db", "sqlite:////srv/shop.db", {}),
        (json.dumps({"conn_type": "sqlite", "host": "/srv/shop.db"}), "sqlite:////srv/shop.db", {}),
        (
            "postgres://me:p@db:6/shop?sslmode=require&cursor=dictcursor",
            "postgresql://db:6/shop",
            {"sslmode": "require"},
        ),
        (
            "postgres://me:p@db:6/other?dbname=shop&tcp_user_timeout=5&iam=&sqlalchemy_scheme=postgresql",
            "postgresql://db:6/shop",
            {"tcp_user_timeout": "5"},
        ),
    ],
)
def test_a_connection_in_any_shape_gives_its_database(elsewhere, connection, place, options):
    typed = "conn://warehouse?query=SELECT 1 -- one\n\n  + 1\nconn://warehouse?table=t\n"
    found = elsewhere(databases, {"input": typed}, AIRFLOW_CONN_WAREHOUSE=connection, **ALLOWED)
    assert [what for _, what in found] == ["SELECT 1 -- one\n\n  + 1", "t"]
    assert (str(found[0][0]), found[0][0].options) == (place, options)


def account(token=None):
    from airflow.providers.postgres.hooks.postgres import PostgresHook

    from alligator_tasks.airflow.connections import sql_database

    if token:  # In place of Amazon's provider, which the hook asks.
        PostgresHook.get_aws_iam_token = lambda _, connection: (connection.login, token, 5432)
    database = sql_database("warehouse")
    return database.user, database.password, database.port, database.options


def test_an_account_comes_from_the_extras_or_from_iam(elsewhere):
    def connection(**extra):
        return json.dumps({"conn_type": "postgres", "host": "127.0.0.1", "login": "me", "extra": extra})

    given = elsewhere(account, AIRFLOW_CONN_WAREHOUSE=connection(user="ann", password="w0rd"))
    assert given == ("ann", "w0rd", None, {})
    iam = connection(iam=True, aws_conn_id="aws")
    with pytest.raises(SettingsError, match=r'"warehouse" signs in through IAM.*providers-amazon not installed'):
        elsewhere(account, AIRFLOW_CONN_WAREHOUSE=iam)
    assert elsewhere(account, "t0ken", AIRFLOW_CONN_WAREHOUSE=iam) == ("me", "t0ken", 5432, {})
