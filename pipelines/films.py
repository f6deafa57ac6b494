"""A worked example, which overrides both hooks."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from alligator_tasks import DataPipeline
from alligator_tasks.pipeline import TableHead
from alligator_tasks.tables.sources import Source

_PEOPLE = ("director", "star", "actor", "writer")


class FilmsPipeline(DataPipeline):
    """Lists of films. Links titles and people, takes the other columns as context, and skips drafts."""

    pipeline_name = "films"
    match_threshold = 0.95

    def get_objects(self, input_data_path: Path | None = None) -> Sequence[Path | Source]:
        return [each for each in super().get_objects(input_data_path) if "draft" not in each.name.lower()]

    def classification(self, table: TableHead) -> Any:
        entities = {}
        for index, name in enumerate(map(str.lower, table.header)):
            if "title" in name or name == "film":
                entities[index] = "OTHER"
            elif any(word in name for word in _PEOPLE):
                entities[index] = "PERSON"
        given = super().classification(table)
        return given or ({"NE": entities, "rest": "LIT"} if entities else None)
