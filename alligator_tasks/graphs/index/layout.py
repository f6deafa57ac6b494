"""How a local index lies on disk.

DIR/manifest.json          names the current build; replacing it swaps builds in one step
DIR/<build>/manifest.json  so that a running link can keep the build that it began with
DIR/<build>/entities.db    SQLite: one record for each entity
DIR/<build>/duplicates.csv the entries of a list that were merged into others, if any were
DIR/<build>/finder/        what searches read

The finder is made from the records alone, and so can be made again. Format 1 has the same records, and no finder.

finder/profile.json  what the graph's properties mean
finder/entities      for each entity, by number: its key, and how well it is known
finder/names         for each label or alias, by number: its entity, its place among the entity's names, its length
finder/properties    the keys of the properties that any entity has
finder/types         the keys of the types that any entity has; an older index lacks the file
finder/wholes        postings of names: by their letters, also with one left out
finder/pieces        postings of names: by their words, and by their runs of letters
finder/values        postings of entities: by their names, links, texts, dates and squares on the map
"""

from enum import IntEnum
from pathlib import Path

import msgspec
import numpy as np

from alligator_tasks.errors import GraphError
from alligator_tasks.linking.arrays import Array, Ragged, mix
from alligator_tasks.linking.profile import EntityList
from alligator_tasks.settings.wording import worded

FORMAT = 2
MANIFEST = "manifest.json"
ENTITIES = "entities.db"
DUPLICATES = "duplicates.csv"
TABLE = "create table entities (key integer primary key, card blob, objects blob, literals blob, texts text)"
FINDER = "finder"
PROFILE, PRIORS, NAMES, WHOLES, PIECES, VALUES = "profile.json", "entities", "names", "wholes", "pieces", "values"
PROPERTIES, TYPES = "properties", "types"
ENTITY = np.dtype([("key", "<i8"), ("prior", "<f4")])
NAME = np.dtype([("entity", "<u4"), ("place", "<u2"), ("length", "<u2")])


class Manifest(msgspec.Struct):
    format: int
    folder: str  # Of the build, from the manifest's own.
    identity: str
    entities: int
    names: int
    languages: list[str]
    sources: list[str]
    entity_list: EntityList | None = None


class Card(msgspec.Struct, array_like=True, gc=False):
    id: str
    names: list[str]  # The label comes first. Empty for an entity without one.
    description: str = ""
    types: tuple[int, ...] = ()
    sitelinks: int = 0
    searchable: bool = True  # False for properties, and for a type known only by its name.


# A row of the table: key, packed card, objects, literals, texts.
Record = tuple[int, bytes, bytes, bytes, str]
pack_card = msgspec.msgpack.Encoder().encode
unpack_card = msgspec.msgpack.Decoder(Card).decode


def how_to_index(source: object, output: object) -> str:
    return worded(command := f"`alligator index {source} --output {output}`", "the DAG build_graph", command)


def read_manifest(folder: Path) -> Manifest:
    try:
        content = (folder / MANIFEST).read_bytes()
        found = msgspec.json.decode(content, type=dict).get("format")
        if isinstance(found, int) and found > FORMAT:
            raise GraphError(f"The index in {folder} has format {found}; upgrade alligator-tasks to read it")
        return msgspec.json.decode(content, type=Manifest)
    except (OSError, msgspec.DecodeError):
        fault = "is not a graph index" if folder.exists() else "is not a graph index, and does not exist"
        raise GraphError(
            f"{folder} {fault}; check the path, or build one with {how_to_index('SOURCE', folder)}"
        ) from None


class Token(IntEnum):
    WORD = 0  # As Tokens.WORDS,
    GRAM = 1  # and Tokens.GRAMS.
    WHOLE = 2
    TYPO = 3

    def keys(self, tokens: Array) -> Array:
        return mix(tokens, self.value)

    def lists(self, tokens: Ragged) -> Ragged:
        return Ragged(tokens.counts, self.keys(tokens.values))
