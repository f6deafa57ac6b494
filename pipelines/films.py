"""A worked example, which overrides both hooks."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from alligator_tasks import DataPipeline
from alligator_tasks.pipeline import TableHead
from alligator_tasks.tables.sources import Source

# Whole headers, since "Start Year", "Star rating" and "Director's fee" name no people, and "Subtitles" no films.
_TITLES = re.compile(r"(?:(?:film|movie|original|primary|english) ?)?title|(?:film|movie)(?: ?name)?")
_PEOPLE = re.compile(
    r"(?:(?:lead|main|film) ?)?(?:director|star|actor|actress|(?:screen)?writer)s?(?: ?\d)?(?: ?name)?"
    r"|starring|(?:directed|written) ?by"
)


def _label(header: str) -> str | None:
    words = " ".join(re.findall(r"[^\W_]+", header.lower().replace("(s)", "")))
    return "OTHER" if _TITLES.fullmatch(words) else "PERSON" if _PEOPLE.fullmatch(words) else None


class FilmsPipeline(DataPipeline):
    """Lists of films. Links titles and people, takes the other columns as context, and skips drafts."""

    pipeline_name = "films"
    match_threshold = 0.95

    def get_objects(self, input_data_path: Path | None = None) -> Sequence[Path | Source]:
        return [each for each in super().get_objects(input_data_path) if "draft" not in each.name.lower()]

    def classification(self, table: TableHead) -> Any:
        entities = {index: label for index, header in enumerate(table.header) if (label := _label(header))}
        return super().classification(table) or ({"NE": entities, "rest": "LIT"} if entities else None)
