"""Credentials from Airflow Connections."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from airflow.sdk import Connection
from airflow.sdk.exceptions import AirflowNotFoundException, AirflowOptionalProviderFeatureException

from alligator_tasks.errors import SettingsError
from alligator_tasks.settings import Settings
from alligator_tasks.tables.locations import NO_OUTPUT, stored_table
from alligator_tasks.tables.sql.address import CONNECTION, POSTGRESQL, SQLITE, Database, address_of, is_sql, sqlite_file

_WEB = ("http", "https")


def _connection(settings: Settings, name: str) -> Connection | None:
    """A Connection of the default id may be absent; one that somebody has named may not."""
    conn_id = getattr(settings, name)
    try:
        return Connection.get(conn_id) if conn_id else None
    except AirflowNotFoundException:
        if conn_id == getattr(Settings(), name):
            return None
        raise SettingsError(f'There is no Airflow Connection "{conn_id}"; add it, or change {name}') from None


def _address(connection: Connection, scheme: str) -> tuple[str, str, str]:
    """The scheme, host and path. People put anything from a bare name to a whole URL in the Host field."""
    if not connection.host:
        raise SettingsError(f'The Airflow Connection "{connection.conn_id}" has no host')
    parts = urlsplit(connection.host if "://" in connection.host else f"{scheme}://{connection.host}")
    has_port = ":" in parts.netloc.rpartition("]")[2]
    port = f":{connection.port}" if connection.port and not has_port else ""
    return parts.scheme, parts.netloc + port, parts.path.rstrip("/")


def lamapi_url(connection: Connection) -> str:
    # HTTP Connections keep the scheme in `schema`, unless they were written as a URI, whose path lands there.
    scheme = next((each for each in (connection.schema, connection.conn_type) if each in _WEB), "https")
    scheme, host, path = _address(connection, scheme)
    below = f"/{connection.schema.strip('/')}" if connection.schema and connection.schema not in _WEB else ""
    return f"{scheme}://{host}{path}{below}"


def mongo_uri(connection: Connection) -> str:
    """Reads the fields as Airflow's MongoDB provider does, so that one Connection serves both."""
    options = dict(connection.extra_dejson)
    srv = str(options.pop("srv", "")).lower() == "true" or connection.conn_type == "mongodb+srv"
    if str(options.pop("allow_insecure", "")).lower() == "true":
        options["tlsAllowInvalidCertificates"] = True
    scheme, host, _ = _address(connection, "mongodb+srv" if srv else "mongodb")
    login, password = (quote(each or "", safe="") for each in (connection.login, connection.password))
    account = f"{login}{':' if password else ''}{password}@" if login else ""
    query = urlencode(
        {name: str(value).lower() if isinstance(value, bool) else value for name, value in options.items()}
    )
    return f"{scheme}://{account}{host}/{quote(connection.schema or '', safe='')}{'?' if query else ''}{query}"


def s3_options(connection: Connection) -> dict[str, Any]:
    extra = connection.extra_dejson
    options = {
        "key": connection.login or extra.get("aws_access_key_id"),
        "secret": connection.password or extra.get("aws_secret_access_key"),
        "token": extra.get("aws_session_token"),
        "endpoint_url": extra.get("endpoint_url"),
        "client_kwargs": {"region_name": extra["region_name"]} if extra.get("region_name") else None,
    }
    return {name: value for name, value in options.items() if value}


def storage_options(settings: Settings) -> dict[str, Any]:
    """For fsspec. Any Connection but one for S3 holds them as its extras."""
    if not (connection := _connection(settings, "storage_conn_id")):
        return {}
    return s3_options(connection) if connection.conn_type in ("aws", "s3") else dict(connection.extra_dejson)


def _iam_account(connection: Connection) -> tuple[str, str, int]:
    """The user, a short-lived password and the port, from the cloud provider that the Connection names."""
    try:
        from airflow.providers.postgres.hooks.postgres import PostgresHook

        return PostgresHook(connection.conn_id).get_iam_token(connection)
    except (ImportError, AirflowOptionalProviderFeatureException) as error:
        raise SettingsError(
            f'The Airflow Connection "{connection.conn_id}" signs in through IAM, which takes '
            f"apache-airflow-providers-postgres and that of the cloud: {error}"
        ) from None


def _postgresql(connection: Connection) -> Database:
    """Extras that the driver knows win over the fields. The others are for Airflow's hook."""
    from alligator_tasks.tables.sql.session import driver_options  # SQLAlchemy takes a while to load.

    extras = connection.extra_dejson
    account = connection.login or "", connection.password or "", connection.port
    user, password, port = _iam_account(connection) if extras.get("iam") else account
    options = {key: str(extras[key]) for key in driver_options() if key in extras}
    name = options.pop("dbname", connection.schema or "")
    user, password = options.pop("user", user), options.pop("password", password)
    return Database(POSTGRESQL, name, connection.host or "", port, user, password, options)


def sql_database(conn_id: str) -> Database:
    """Reads the fields as Airflow's providers for these databases do."""
    try:
        connection = Connection.get(conn_id)
    except AirflowNotFoundException:
        raise SettingsError(f'There is no Airflow Connection "{conn_id}"; add it under Admin, Connections') from None
    kind, host, name = connection.conn_type or "", connection.host or "", connection.schema or ""
    if kind == SQLITE and (host or name):
        # Written as a URI, a path lands in `schema`, or in both fields.
        return sqlite_file("/".join(filter(None, [host, name])).removeprefix("file:"))
    if not kind.startswith("postgres"):
        wanted = "the type postgres, or the type sqlite with a file's path as its host"
        raise SettingsError(f'The Airflow Connection "{conn_id}" must have {wanted}')
    return _postgresql(connection)


def _allowed(configured: Settings) -> list[str]:
    return (configured.sql_conn_ids or "").replace(",", " ").split()


def refuse_copies(settings: Settings, configured: Settings, origins: Callable[[str], Mapping[str, str]]) -> None:
    """Nor may a trigger have a database's rows written out from our copy of them. `origins` gives a dataset's."""
    allowed = tuple(f"{Database(CONNECTION, name)}?" for name in _allowed(configured))
    added = set(settings.inputs) - set(configured.inputs) if settings.output != NO_OUTPUT else ()
    for dataset, table in filter(None, map(stored_table, added)):
        if is_sql(origin := origins(dataset).get(table, "")) and not origin.startswith(allowed):
            raise SettingsError(
                f'The stored table "{table}" is from a database that a trigger may not use; '
                "give none as the output, or have its Connection added to ALLIGATOR_SQL_CONN_IDS"
            )


def _refuse_redirection(own_inputs: Iterable[str], allowed: Collection[str]) -> None:
    for database in (address_of(text, "input").database for text in own_inputs if is_sql(text)):
        if database.kind != CONNECTION or database.name not in allowed:
            raise SettingsError(
                f"A trigger may not send the rows of {database} to another output; leave the output as it is, "
                "or have the pipeline read them through a Connection that ALLIGATOR_SQL_CONN_IDS allows"
            )


def refuse_other_databases(triggered: Mapping[str, Any], configured: Settings) -> None:
    """A trigger reaches only what the pipeline itself names, and the Connections that the operator has listed."""
    given, allowed = Settings().replace(**triggered), _allowed(configured)
    places = {"input": set(given.inputs) - set(configured.inputs), "output": {given.output or ""} - {configured.output}}
    advice = f"the Connections that ALLIGATOR_SQL_CONN_IDS allows are: {', '.join(allowed) or 'none'}"
    for name, texts in places.items():
        for database in (address_of(text, name).database for text in texts if is_sql(text)):
            if database.kind != CONNECTION:
                raise SettingsError(
                    f"A trigger names a database as conn://CONN_ID?table=NAME, never by its URL; {advice}"
                )
            if database.name not in allowed:
                raise SettingsError(f'A trigger may not use the Connection "{database.name}"; {advice}')
    if given.output not in (None, NO_OUTPUT, configured.output):
        _refuse_redirection(set(given.inputs or configured.inputs) & set(configured.inputs), allowed)


def with_credentials(settings: Settings, configured_graph: str | None) -> Settings:
    """`settings` with the database, and with the LamAPI token only if it belongs to their graph.

    A Connection's token belongs to its host; any other to `configured_graph`, which no trigger can change.
    """
    if mongo := _connection(settings, "mongo_conn_id"):
        settings = settings.replace(mongo_uri=mongo_uri(mongo))
    graph, tokens = settings.graph, {(configured_graph or "").rstrip("/"): settings.lamapi_token}
    if (not graph or graph.startswith(_WEB)) and (lamapi := _connection(settings, "lamapi_conn_id")):
        url = lamapi_url(lamapi)
        graph, tokens[url] = graph or url, lamapi.password or lamapi.extra_dejson.get("token") or tokens.get(url)
    return settings.replace(graph=graph, lamapi_token=tokens.get(graph.rstrip("/")) if graph else None)
