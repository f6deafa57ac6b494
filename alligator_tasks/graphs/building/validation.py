"""Checks a new build of an index before it replaces the current one."""

import logging
import sqlite3
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from alligator_tasks.errors import GraphError
from alligator_tasks.graphs.index.layout import ENTITIES, MANIFEST, read_manifest, unpack_card
from alligator_tasks.graphs.index.reader import LocalIndex
from alligator_tasks.graphs.protocol import Search
from alligator_tasks.linking.text.folding import fold
from alligator_tasks.settings.wording import called

log = logging.getLogger(__name__)
_SAMPLE = 200
_HITS = 1000


class Expectations(NamedTuple):
    min_entities: int = 1
    max_shrink: float = 0.2  # A source that was cut short is valid as far as it goes; only the count shows it.
    lookups: Mapping[str, str] = {}  # Name to id.


def _sample(build: Path, entities: int) -> list[tuple[str, str]]:
    """The label and id of entities from all over the build."""
    query = "select card from entities where key in (select key from numbered where place % ? = 0)"
    numbered = "with numbered as (select key, row_number() over (order by key) as place from entities)"
    with closing(sqlite3.connect(f"{(build / ENTITIES).resolve().as_uri()}?immutable=1", uri=True)) as db:
        cards = [unpack_card(card) for (card,) in db.execute(f"{numbered} {query}", [max(entities // _SAMPLE, 1)])]
    return [(card.names[0], card.id) for card in cards if card.searchable and card.names and fold(card.names[0])]


def _problem(index: LocalIndex, current: Path, expected: Expectations) -> str | None:
    count = index.manifest.entities
    if count < expected.min_entities:
        return f"it has {count:,} entities, and {called('min_entities')} is {expected.min_entities:,}"
    before = read_manifest(current).entities if (current / MANIFEST).exists() else 0
    if count < before * (1 - expected.max_shrink):
        return f"it has {count:,} entities, down from {before:,}; if that is meant, raise {called('max_shrink')}"
    lookups = [*expected.lookups.items(), *_sample(Path(index.location), count)]
    found = index.search([Search(name, _HITS) for name, _ in lookups])
    for (name, entity_id), hits in zip(lookups, found, strict=True):
        # A sampled entity may be lost among its namesakes.
        crowded = len(hits) >= _HITS / 2 and name not in expected.lookups
        if not crowded and all(hit.id != entity_id for hit in hits):
            return f'a search for "{name}" does not find {entity_id}'
    log.info("Checked the new build: %s entities, %d look-ups", f"{count:,}", len(lookups))
    return None


def validate_build(build: Path, current: Path, expected: Expectations) -> None:
    """Raises GraphError unless `build` is fit to replace the index in `current`, which may not exist yet."""
    with closing(LocalIndex(build)) as index:
        if problem := _problem(index, current, expected):
            raise GraphError(f"The new build was refused, and {current} is unchanged: {problem}")
