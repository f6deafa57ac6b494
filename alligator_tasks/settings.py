"""Every setting, in one frozen object: defaults, then ALLIGATOR_* variables, the pipeline, and options."""

import difflib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import msgspec
from msgspec import Meta

from alligator_tasks.errors import SettingsError

PREFIX = "ALLIGATOR_"
NO_GRAPH = (
    "No graph is set. Give --graph (or ALLIGATOR_GRAPH) one of: a folder built by `alligator index`, "
    "the URL of a LamAPI server, or `wikidata` for the live site"
)
WIKIDATA = "wikidata"
WIKIDATA_URL = "https://www.wikidata.org/w/api.php"
_GIVEN = "given_names"
Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=1)]
Ids = str | list[str]
Delimiter = Annotated[str, Meta(pattern=r'^(?:[^"\r\n]|tab|\\t)\Z')]
HeaderRow = Annotated[int, Meta(ge=0, le=1000)]


class ColumnRole(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    role: Literal["name", "list", "part", "identifier", "kind", "latitude", "longitude", "value"]
    of: str | int | None = None
    property: str = ""
    codes: str = ""


class TargetColumns(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Columns by index or header. Those left out serve as evidence or, with `rest="IGNORED"`, are ignored."""

    NE: dict[str, str] = {}
    LIT: dict[str, str] = {}
    IGNORED: list[str | int] = []
    rest: Literal["IGNORED", "LIT"] = "LIT"
    roles: dict[str, ColumnRole] = {}


class ReadAs(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """How one sheet or file is read, whatever is set for the others."""

    encoding: str | None = None
    delimiter: Delimiter | None = None
    header_row: HeaderRow | None = None
    keep_long_rows: bool | None = None


class _NotingNames(msgspec.StructMeta):
    """A value that was given overrides the environment even if it equals the default, so the names are kept."""

    def __call__(cls, **values: Any) -> Any:
        return super().__call__(**{_GIVEN: frozenset(values)} | values)


class Settings(msgspec.Struct, frozen=True, kw_only=True, metaclass=_NotingNames):
    # What to link, and against what.
    input: str | list[str] | None = None
    output: str | None = None
    graph: str | None = None
    dataset_name: str | None = None
    table_name: str | None = None
    force: bool = False
    overwrite: bool = False

    # How files are read. Left unset, each is worked out from the file.
    encoding: str | None = None
    delimiter: Delimiter | None = None
    header_row: HeaderRow | None = None
    sheet: str | None = None
    keep_long_rows: bool = False
    read_as: dict[str, ReadAs] = {}
    max_table_bytes: Count = 2_000_000_000

    # What is written. None of these changes the links.
    output_format: Literal["csv", "parquet", "xlsx"] = "csv"
    add_columns: dict[str, Ids] = {}
    rdf: Literal["nt", "ttl"] | None = None
    rdf_base: str | None = None

    # Hints.
    target_columns: TargetColumns | None = None
    column_types: dict[str, Ids] = {}
    target_rows: list[Annotated[int, Meta(ge=0)]] | None = None
    correct_qids: dict[str, Ids] = {}
    corrections: str | None = None
    adopt_corrections: str | list[str] | None = None
    confirm_corrections: bool = False

    # Live Wikidata, or another Wikibase.
    wikidata_contact: str | None = None
    wikidata_url: str = WIKIDATA_URL
    wikidata_languages: Annotated[str, Meta(pattern=r"^[a-z-]+(?:, ?[a-z-]+)*\Z")] = "en"
    wikidata_namespace: Annotated[int, Meta(ge=0)] = 0
    wikidata_requests_per_minute: Count = 200
    wikidata_patience: Annotated[float, Meta(ge=0)] = 900.0

    # Retrieval, scoring and the match rule.
    candidate_retrieval_limit: Annotated[int, Meta(ge=1, le=1000)] = 20
    enrichment: bool = True
    ranker_model_path: str | None = None
    reranker_model_path: str | None = None
    match_threshold: Share = 0.85
    match_margin_delta: Share | None = None
    raw_min_confidence: Share = 0.4
    max_candidates_in_result: int = 5

    # How the work is done. None of these changes the answer.
    shards: Annotated[int, Meta(ge=1, le=1024)] = 4
    worker_batch_size: Count = 512
    http_session_limit: Count = 32
    http_session_ssl_verify: bool = True
    http_timeout: Annotated[float, Meta(gt=0)] = 60.0
    http_backoff: Annotated[float, Meta(ge=0)] = 0.5
    cache_ttl: Annotated[float, Meta(ge=0)] = 7200.0
    cache_max_bytes: Count = 500_000_000

    # This installation.
    home: str = "~/.alligator"
    pipelines: str | None = None
    data: str | None = None
    db_name: str = "alligator_tasks"
    mongo_uri: str | None = None
    lamapi_token: str | None = None

    # Airflow.
    lamapi_conn_id: str = "alligator_lamapi"
    mongo_conn_id: str = "alligator_mongo"
    storage_conn_id: str | None = None
    max_parallel_shards: Count = 4
    pool: str | None = None

    # The REST API.
    api_token: str | None = None
    max_upload_bytes: Count = 200_000_000
    airflow_url: str | None = None
    airflow_username: str = "admin"
    airflow_password: str | None = None

    given_names: frozenset[str] = frozenset()  # No setting.

    def __repr__(self) -> str:
        return f"Settings({self.public()})"

    @property
    def home_path(self) -> Path:
        return Path(self.home).expanduser()

    @property
    def inputs(self) -> list[str]:
        return [self.input] if isinstance(self.input, str) and self.input else list(self.input or ())

    def given(self) -> dict[str, Any]:
        """Those that were set, as opposed to left at their defaults."""
        changed = {name for name in NAMES if getattr(self, name) != getattr(_DEFAULTS, name)}
        return {name: getattr(self, name) for name in changed | self.given_names}

    def public(self) -> dict[str, Any]:
        """Without the secrets."""
        return {name: msgspec.to_builtins(getattr(self, name)) for name in NAMES if name not in SECRETS}

    def answer_settings(self) -> dict[str, Any]:
        """Those that links depend on, apart from the graph and the models."""
        names = _ANSWER + _WIKIDATA_ANSWER if self.graph == WIKIDATA else _ANSWER
        return {name: msgspec.to_builtins(getattr(self, name)) for name in names}

    def replace(self, **changes: Any) -> "Settings":
        values = {name: convert(name, value) for name, value in changes.items()}
        return msgspec.structs.replace(self, **values, given_names=self.given_names.union(values))


SECRETS = frozenset({"mongo_uri", "lamapi_token", "api_token", "airflow_password"})
NAMES = tuple(name for name in Settings.__struct_fields__ if name != _GIVEN)
_DEFAULTS = Settings()
_HINTS = ("column_types", "correct_qids", "target_columns", "target_rows")
JSON_SETTINGS = (*_HINTS, "add_columns", "read_as")
_WIKIDATA_ANSWER = ("wikidata_url", "wikidata_languages", "wikidata_namespace")
_ANSWER = (
    *_HINTS,
    "candidate_retrieval_limit",
    "enrichment",
    "match_threshold",
    "match_margin_delta",
    "raw_min_confidence",
    "max_candidates_in_result",
)


def _unknown(given: str, name: str, prefix: str = "") -> SettingsError:
    close = difflib.get_close_matches(name, NAMES, 1)
    advice = f"did you mean {prefix}{close[0].upper() if prefix else close[0]}?" if close else "remove it"
    return SettingsError(f"{given} is not a setting; {advice}")


def convert(name: str, value: Any) -> Any:
    """A setting's value from text, JSON or a Python object."""
    if name not in NAMES:
        raise _unknown(name, name)
    try:
        if name in JSON_SETTINGS:
            # Through JSON either way, so that column indices may be given as integers.
            value = json.loads(value if isinstance(value, str) else json.dumps(msgspec.to_builtins(value)))
        elif isinstance(value, os.PathLike):
            value = str(value)
        elif name == "input" and isinstance(value, list | tuple):
            value = list(map(str, value))
        return msgspec.convert(value, Settings.__annotations__[name], strict=False)
    except json.JSONDecodeError as error:
        raise SettingsError(f"{name} is not valid JSON: {error}") from None
    except (msgspec.ValidationError, TypeError) as error:
        kind = Settings.__annotations__[name]
        if choices := [
            each for part in (kind, *get_args(kind)) if get_origin(part) is Literal for each in get_args(part)
        ]:
            raise SettingsError(f"{name} cannot be {str(value)[:200]}; choose one of {', '.join(choices)}") from None
        shown = "" if name in SECRETS else f" {str(value)[:200]}"
        raise SettingsError(f"{name} cannot be{shown or ' that'}: {error}") from None


def load_settings(*layers: Mapping[str, Any]) -> Settings:
    """Later layers win. A value of None leaves the setting as it was."""
    values: dict[str, Any] = {}
    for variable, text in os.environ.items():
        if variable.startswith(PREFIX):
            name = variable.removeprefix(PREFIX).lower()
            if name not in NAMES:
                raise _unknown(variable, name, PREFIX)
            if text:
                values[name] = text
    for layer in layers:
        values |= {name: value for name, value in layer.items() if value is not None or name not in NAMES}
    return Settings().replace(**values)
