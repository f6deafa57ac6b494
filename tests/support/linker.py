"""The linker alone: the shipped models and default settings on one batch, with no database and no files."""

import csv
import functools
import io
from typing import NamedTuple

from alligator_tasks.candidates.hints import sample_columns
from alligator_tasks.candidates.probing import read_tables
from alligator_tasks.candidates.retriever import Retriever
from alligator_tasks.graphs.building.builder import build_index
from alligator_tasks.graphs.index.reader import LocalIndex
from alligator_tasks.linking.compare.candidates import Candidates
from alligator_tasks.linking.features.building import build_candidates
from alligator_tasks.linking.reading.wording import in_words
from alligator_tasks.linking.table import Rows, Table
from alligator_tasks.output.columns import linked_header, linked_rows
from alligator_tasks.scoring import linker as linking
from alligator_tasks.scoring.linker import add_names, rule_of
from alligator_tasks.scoring.model import STAGES, configured_model
from alligator_tasks.settings import Settings, load_settings
from tests.support.files import write_rows


def rows_of(table):
    """Of CSV text, which may be indented, or of rows of any values."""
    if isinstance(table, str):
        return list(csv.reader(io.StringIO("\n".join(line.strip() for line in table.strip().splitlines()))))
    return [list(map(str, row)) for row in table]


def index_of(folder, *lists, **options):
    paths = [write_rows(folder / f"list{number}.csv", rows_of(each)) for number, each in enumerate(lists)]
    build_index(paths, folder / "index", **options)
    return folder / "index"


@functools.cache
def shipped_model(name):
    return configured_model(Settings(), name)


class Result(NamedTuple):
    table: Table
    candidates: Candidates
    rows: list[dict[str, str]]  # As in the output.

    @property
    def reading(self):
        return dict(zip(self.table.header, in_words(self.table), strict=True))

    @property
    def linked_columns(self):
        return [self.table.header[index] for index in self.table.entity_columns]

    def ids(self, column):
        return [row[f"{column}_id"] for row in self.rows]

    def matches(self, column):
        """The ids, with a blank for each cell that is no match."""
        return [row[f"{column}_id"] * (row[f"{column}_match"] == "true") for row in self.rows]

    def scores(self, column):
        return [float(row[f"{column}_score"] or 0) for row in self.rows]


class Linker:
    def __init__(self, index):
        self.graph = LocalIndex(index)
        self.retriever = Retriever(self.graph, Settings().candidate_retrieval_limit)

    def close(self):
        self.graph.close()

    def read(self, table, **settings):
        (header, *cells), given = rows_of(table), load_settings(settings)
        samples = sample_columns("t", header, cells, given.target_columns, given.column_types)
        return Table("t", tuple(read_tables([samples], self.retriever)[0]), len(cells)), Rows(0, cells)

    def candidates(self, table, rows):
        """With every feature."""
        return build_candidates(self.retriever.findings([(table, rows)]))

    def __call__(self, table, **settings):
        read, rows = self.read(table, **settings)
        linker = linking.Linker({name: shipped_model(name) for name in STAGES}, rule_of(load_settings(settings)))
        ranked = linker.rank(self.candidates(read, rows))
        (links,) = linker.decide(ranked, ranked.own_knowledge, 1)
        add_names(self.retriever, [links])
        header = linked_header(read)
        return Result(
            read, ranked.candidates, [dict(zip(header, row, strict=True)) for row in linked_rows(read, rows, links)]
        )
