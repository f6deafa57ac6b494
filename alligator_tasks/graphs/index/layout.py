"""How a local index lies on disk.

DIR/manifest.json          names the current build; replacing it swaps builds in one step
DIR/<build>/manifest.json  so that a running link can keep the build that it began with
DIR/<build>/entities.db    SQLite: one record for each entity
DIR/<build>/finder/        what searches read: see finder_layout

Format 1 has the same records, and no finder.
"""

from pathlib import Path

import msgspec

from alligator_tasks.errors import GraphError

FORMAT = 2
MANIFEST = "manifest.json"
ENTITIES = "entities.db"
TABLE = "create table entities (key integer primary key, card blob, objects blob, literals blob, texts text)"


class Manifest(msgspec.Struct):
    format: int
    folder: str  # Of the build, from the manifest's own.
    identity: str
    entities: int
    names: int
    languages: list[str]
    sources: list[str]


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


def read_manifest(folder: Path) -> Manifest:
    try:
        content = (folder / MANIFEST).read_bytes()
        found = msgspec.json.decode(content, type=dict).get("format")
        if isinstance(found, int) and found > FORMAT:
            raise GraphError(f"The index in {folder} has format {found}; upgrade alligator-tasks to read it")
        return msgspec.json.decode(content, type=Manifest)
    except (OSError, msgspec.DecodeError):
        raise GraphError(
            f"{folder} is not a graph index; build one with `alligator index SOURCE --output {folder}`"
        ) from None
