"""Which graph each table of a server is linked to: the server's own, a list that somebody has uploaded, or none."""

import shutil
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

from msgspec.structs import replace

from alligator_tasks.errors import ConflictError, InputError, NotFoundError, OutputError
from alligator_tasks.graphs.building.entity_list import is_list
from alligator_tasks.graphs.registry import open_graph
from alligator_tasks.jobs.uploads import scratch_folder
from alligator_tasks.settings import EMPTY_GRAPH, Settings
from alligator_tasks.store.choices import Lists, Setup, UploadedList
from alligator_tasks.store.jobs import Jobs
from alligator_tasks.store.packing import digest
from alligator_tasks.store.store import Store
from alligator_tasks.tables.locations import failing_as
from alligator_tasks.tables.options import ReadOptions
from alligator_tasks.tables.read import open_table, table_name
from alligator_tasks.tables.write import replacing, write_csv

LIST = "list:"
NOTHING_TO_LINK_TO = (
    "No graph is set for this table. Choose an uploaded list, or none to find its duplicates; or start the server with "
    "--graph"
)


class Graphs:
    """The database has the lists. Each server keeps a copy under its home, to be read as any other list is."""

    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings, self._jobs, self.lists = settings, Jobs(store.db), Lists(store.db)
        self._folder = settings.home_path.absolute() / "served" / digest(settings.db_name)

    def _copy(self, of: UploadedList) -> Path:
        path = self._folder / digest(of.name) / digest(of.file) / of.file_name
        if not path.exists():
            with failing_as(OutputError, "write", path), self._jobs.open_file(of.file) as content:
                path.parent.mkdir(0o700, parents=True, exist_ok=True)
                with replacing(path) as partial, partial.open("wb") as file:
                    shutil.copyfileobj(content, file)
        return path

    def _remove_copies(self, name: str, but: str = "") -> None:
        for each in (self._folder / digest(name)).glob("*"):
            if each.name != digest(but):
                shutil.rmtree(each, ignore_errors=True)

    def _settings_for(self, of: UploadedList) -> Settings:
        return self._settings.replace(graph=self._copy(of), id_column=of.id_column, label_column=of.label_column)

    def _checked(self, of: UploadedList) -> UploadedList:
        """With the columns that its index has taken, or with the reason why it has none."""
        settings = self._settings_for(of)
        try:
            with closing(open_graph(settings.graph, settings)) as graph:
                taken = graph.entity_list
        except InputError as error:
            return replace(of, error=str(error))
        assert taken
        label = "+".join(taken.header[at] for at in taken.label)
        return replace(of, id_column=taken.header[taken.id], label_column=label, error=None)

    def _store(self, new: UploadedList, earlier: UploadedList | None) -> UploadedList:
        """What does not work never takes the place of what does."""
        if (new := self._checked(new)).error and earlier and not earlier.error:
            self._jobs.release_file(new.file)
            self._remove_copies(new.name, but=earlier.file)
            raise InputError(f'{new.error}. The list "{new.name}" stays as it was')
        self.lists.put(new)
        self._remove_copies(new.name, but=new.file)
        return new

    def _header(self, content: BinaryIO, file_name: str) -> list[str]:
        with scratch_folder() as folder:
            with (folder / file_name).open("wb") as file:
                shutil.copyfileobj(content, file)
            header = open_table(folder / file_name, ReadOptions(max_table_bytes=self._settings.max_table_bytes)).header
        if not is_list(Path(file_name)):
            raise InputError(f"{file_name} cannot be a list; save it as CSV, as a workbook or as Parquet")
        return header

    def add(self, content: BinaryIO, file_name: str, name: str | None) -> UploadedList:
        """Under the name of an earlier list, it is a new edition of that one, and is read in the same way."""
        name, header = name or table_name(Path(file_name)), self._header(content, file_name)
        content.seek(0)
        new = UploadedList(name=name, file=self._jobs.put_file(content), file_name=file_name, header=header)
        if (earlier := self.lists.get(name)) and set(earlier.header) <= set(header):
            new.id_column, new.label_column = earlier.id_column, earlier.label_column
        return self._store(new, earlier)

    def _list(self, name: str) -> UploadedList:
        if not (found := self.lists.get(name)):
            raise NotFoundError(f'There is no list "{name}"')
        return found

    def choose_columns(self, name: str, id_column: str | None, label_column: str | None) -> UploadedList:
        earlier = self._list(name)
        return self._store(replace(earlier, id_column=id_column, label_column=label_column), earlier)

    def delete(self, name: str) -> None:
        self.lists.delete(self._list(name).name)
        self._remove_copies(name)

    def settings(self, graph: str | None) -> Settings:
        """For a graph as a Setup names it. Raises if it cannot be had."""
        if graph is None:
            return self._settings
        if graph == EMPTY_GRAPH:
            return self._settings.replace(graph=graph)
        if not graph.startswith(LIST):
            raise InputError(f'A table\'s graph is "{EMPTY_GRAPH}", or "{LIST}" and the name of an uploaded list')
        if (found := self._list(graph.removeprefix(LIST))).error:
            raise ConflictError(f'The list "{found.name}" cannot be used yet: {found.error}')
        return self._settings_for(found)

    def for_linking(self, setup: Setup, new_ids: bool = False) -> Settings:
        settings = self.settings(setup.graph)
        if not (settings.graph or new_ids):
            raise ConflictError(NOTHING_TO_LINK_TO)
        if not setup.synonyms:
            return settings
        with failing_as(OutputError, "write", path := self._folder / f"synonyms-{digest(setup.synonyms)}.csv"):
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            width = max(map(len, setup.synonyms))
            write_csv(path, [["word"] * width, *([*each, *[""] * (width - len(each))] for each in setup.synonyms)])
        return settings.replace(synonyms=path)
