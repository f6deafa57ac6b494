"""The receipt in an annotations file: whose result the files are, and what they held when they were written."""

from collections.abc import Mapping
from typing import Annotated, Any

import msgspec

from alligator_tasks.store.packing import digest

_RECEIPT, _SEAL = "receipt", "seal"


class Receipt(msgspec.Struct):
    source: str  # A digest of where the table came from: annotations get passed on, and paths tell on their owner.
    reading: str  # A digest of the options that it was read with.
    sha256: dict[str, str]  # By file name. It includes what earlier runs wrote in other formats.


class _Column(msgspec.Struct):
    name: str
    output: list[str] = []


class Annotations(msgspec.Struct):
    """What is needed of an annotations file to recognise its table. Release 0.1.0 wrote no receipt."""

    rows: int
    cells: dict[str, int]
    columns: list[_Column]
    added_columns: list[_Column]
    produced_by: dict[str, Any]
    files: Annotated[list[str], msgspec.Meta(min_length=1)]
    receipt: Receipt | None = None
    edited: bool = False

    @property
    def header(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def linked_header(self) -> list[str]:
        groups = [name for column in self.columns for name in column.output]
        return [*self.header, *groups, *(column.name for column in self.added_columns)]


def sealed(annotations: Mapping[str, Any], receipt: Receipt) -> bytes:
    """The file's content, with a digest of itself."""
    document = msgspec.json.decode(msgspec.json.encode({**annotations, _RECEIPT: receipt}))
    return msgspec.json.format(msgspec.json.encode(document | {_SEAL: digest(document)})) + b"\n"


def parse_annotations(content: bytes) -> Annotations | None:
    """None if it is no annotations file."""
    try:
        document = msgspec.json.decode(content, type=dict)
        seal = document.pop(_SEAL, None)
        edited = seal != digest(document) if seal or _RECEIPT in document else False
        return msgspec.convert(document | {"edited": edited}, Annotations)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None
