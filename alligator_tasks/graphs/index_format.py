"""How a local index lies on disk.

DIR/manifest.json          names the current build; replacing it swaps builds in one step
DIR/<build>/manifest.json  so that a running link can keep the build that it began with
DIR/<build>/entities.db    SQLite: one record for each entity
DIR/<build>/names/         tantivy: one document for each label or alias
"""

from pathlib import Path

import msgspec
import tantivy

from alligator_tasks.errors import GraphError

FORMAT = 1
MANIFEST = "manifest.json"
ENTITIES = "entities.db"
NAMES = "names"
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


def schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("words", tokenizer_name="whitespace", index_option="freq")
    builder.add_text_field("whole", tokenizer_name="raw", index_option="basic")
    builder.add_integer_field("types", indexed=True)
    builder.add_integer_field("key", fast=True)
    builder.add_integer_field("name", fast=True)
    builder.add_float_field("weight", fast=True)
    return builder.build()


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
