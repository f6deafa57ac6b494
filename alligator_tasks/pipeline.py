"""DataPipeline: a dataset, as a small subclass. It imports nothing heavy, since DAG files load it."""

import difflib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from alligator_tasks.errors import InputError, PipelineError, SettingsError
from alligator_tasks.settings import NAMES, Settings, TargetColumns, load_settings
from alligator_tasks.settings.wording import called, option
from alligator_tasks.tables.locations import NO_OUTPUT, failing_as, identity, is_folder, stored_table, to_path
from alligator_tasks.tables.options import ReadOptions
from alligator_tasks.tables.read import SUFFIXES
from alligator_tasks.tables.sources import Source
from alligator_tasks.tables.sql.address import CONNECTION, Address, Database, address_of, is_sql

if TYPE_CHECKING:
    from alligator_tasks.output.table import LinkedTable

_VALID_NAME = re.compile(r"[A-Za-z0-9_-]*")
# A class that raised while its module is searched for pipelines would take the module's others with it.
DISCOVERING = ContextVar("DISCOVERING", default=False)


def _no_connections(conn_id: str) -> Database:
    raise SettingsError(f"conn://{conn_id} is an Airflow Connection; outside Airflow, give the database's own URL")


class TableHead(NamedTuple):
    name: str
    header: list[str]
    rows: list[list[str]]  # The first ones.


class DataPipeline:
    """Links the tables of one dataset.

    A subclass needs only a `pipeline_name`. Any setting may be given as a class attribute, and the class's
    docstring is shown in the Airflow UI.
    """

    pipeline_name: ClassVar[str] = ""
    files_dir: ClassVar[str | None] = None  # The dataset's folder under ALLIGATOR_DATA; its name by default.
    schedule: ClassVar[Any] = None  # Of its DAG: anything that Airflow takes, or "asset:NAME".
    default_args: ClassVar[Mapping[str, Any]] = {}  # Of its Airflow tasks.
    reserved_names: ClassVar[tuple[str, ...]] = ()  # Of `write_results`' files. Such a table's files get "_table".
    result_files: ClassVar[tuple[str, ...]] = ()  # Their full names, to have them replaced only if unedited.
    keeps_reading: ClassVar[bool] = True  # Whether tables with the same header are read as the first one was.
    mistake: ClassVar[str | None] = None  # Why it cannot run, if it only stands in for one that was not loaded.

    @classmethod
    def class_settings(cls) -> dict[str, Any]:
        return {name: getattr(cls, name) for name in NAMES if hasattr(cls, name)}

    def __init_subclass__(cls) -> None:
        if not DISCOVERING.get():
            cls._check_names()

    @classmethod
    def _check_names(cls) -> None:
        if not (isinstance(cls.pipeline_name, str) and _VALID_NAME.fullmatch(cls.pipeline_name)):
            raise SettingsError(f'pipeline_name "{cls.pipeline_name}" may hold only letters, digits, _ and -')
        own = (base for base in cls.__mro__ if issubclass(base, DataPipeline) and base is not DataPipeline)
        for name, value in (each for base in own for each in vars(base).items() if not each[0].startswith("__")):
            if name not in NAMES and not callable(value) and (close := difflib.get_close_matches(name, NAMES, 1, 0.88)):
                raise SettingsError(f"{cls.__name__}.{name} is not a setting; did you mean {close[0]}?")

    @classmethod
    def check_definition(cls) -> None:
        try:
            if cls.mistake:
                raise SettingsError(cls.mistake)
            cls._check_names()
            Settings().replace(**{name: value for name, value in cls.class_settings().items() if value is not None})
        except SettingsError as error:
            raise PipelineError.of(cls.pipeline_name or cls.__name__, str(error)) from None

    def __init__(self, config: Settings | Mapping[str, Any] | None = None, **options: Any) -> None:
        """`config` holds settings that the class may override; `options` override the class."""
        self.check_definition()
        config = config.given() if isinstance(config, Settings) else config
        self.settings = load_settings(config or {}, self.class_settings(), options)
        self.storage_options: dict[str, Any] = {}  # For fsspec: the endpoint and credentials of object storage.
        self.connections: Callable[[str], Database] = _no_connections  # By id. Airflow's tasks set it.
        if (stored := self.get_stored_tables()) and not self.settings.dataset_name:
            self.settings = self.settings.replace(dataset_name=stored[0][0])

    def get_files_dir(self) -> str:
        return self.files_dir or self.pipeline_name

    def get_path(self, text: str) -> Path:
        """A path or, for a URL such as s3://bucket/key, an object that behaves like one."""
        return to_path(text, self.storage_options)

    def get_synonyms_path(self) -> Path | None:
        return self.get_path(self.settings.synonyms) if self.settings.synonyms else None

    def get_stored_tables(self) -> list[tuple[str, str]]:
        """The dataset and name of each input that is read back from the database."""
        return [names for each in self.settings.inputs if (names := stored_table(each))]

    def get_input_paths(self) -> list[Path]:
        if self.settings.inputs:
            return [self.get_path(each) for each in self.settings.inputs if not (stored_table(each) or is_sql(each))]
        return [self.get_path(self.settings.data or str(self.settings.home_path / "data")) / self.get_files_dir()]

    def get_database(self, address: Address) -> Database:
        return self.connections(address.database.name) if address.database.kind == CONNECTION else address.database

    def get_sql_output(self) -> Address | None:
        return address_of(given, "output") if is_sql(given := self.settings.output or "") else None

    def get_sql_tables(self) -> list[Source]:
        """The inputs that are in a SQL database. A query is named after the output table, if there is one."""
        if not (addresses := [address_of(each, "input") for each in self.settings.inputs if is_sql(each)]):
            return []
        from alligator_tasks.tables.sql.source import from_sql

        first = output.table if (output := self.get_sql_output()) else "query"
        names = chain([first], (f"{first}_{number}" for number in count(2)))
        options, key = ReadOptions.of(self.settings), self.settings.key_column
        return [from_sql(each.table or next(names), each, self.get_database(each), options, key) for each in addresses]

    def get_output_path(self) -> Path | None:
        """None if no files are wanted: the results go to a SQL table, or stay in our own database."""
        given = self.settings.output
        if given == NO_OUTPUT or is_sql(given or ""):
            return None
        if not given:
            return self.settings.home_path / "output" / self.get_files_dir()
        if (path := self.get_path(given)).name.lower().endswith(SUFFIXES) and not (
            given.endswith("/") or path.is_dir()
        ):
            raise SettingsError(
                f"{called('output')} is a folder, since a result has several files, but {given} looks like a file; "
                f"give {given.removesuffix(path.suffix)}, and choose the format with {option('output_format')}"
            )
        return path

    def input_file_filter(self, path: Path) -> bool:
        """Whether a file found in an input folder is one of the dataset's tables."""
        return path.name.lower().endswith(SUFFIXES)

    def get_objects(self, input_data_path: Path | None = None) -> Sequence[Path | Source]:
        """The tables to link, in sorted order: the files given, those in and below the folders given, and SQL's."""
        found: list[Path] = []
        for path in [input_data_path] if input_data_path else self.get_input_paths():
            with failing_as(InputError, "read", path):
                path.stat()  # Unlike `exists`, it tells a refusal from an absence.
                found += sorted(self._files_in(path)) if is_folder(path) else [path]
        return found if input_data_path else [*found, *self.get_sql_tables()]

    def _files_in(self, folder: Path) -> Iterable[Path]:
        output = self.get_output_path()
        for path in folder.iterdir():
            if path.name.startswith((".", "~$")):
                continue
            if not is_folder(path):
                if self.input_file_filter(path):
                    yield path
            elif not (output and identity(path) == identity(output)):
                yield from self._files_in(path)

    def classification(self, table: TableHead) -> TargetColumns | Mapping[str, Any] | None:
        """A table's columns, in the shape of `target_columns`, or None to have them classified."""
        return self.settings.target_columns

    def write_results(self, tables: Iterable["LinkedTable"], output_data_path: Path) -> list[Path]:
        """Writes files about the dataset as a whole, after each table's own, and returns their paths."""
        return []
