"""What a client sends."""

from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta

from alligator_tasks.errors import InputError

T = TypeVar("T")
MOST_QUERIES, MOST_IDS, MOST_PROPERTIES, MOST_VALUES = 100, 1000, 50, 20


class Reference(msgspec.Struct):
    """A value that the client has reconciled already."""

    id: str
    name: str | None = None


Value = str | int | float | bool | Reference


class Statement(msgspec.Struct):
    pid: str
    v: Value | list[Value | None] | None = None

    @property
    def values(self) -> list[Value]:
        listed = self.v if isinstance(self.v, list) else [self.v]
        return [each for each in listed if each is not None and each != ""][:MOST_VALUES]


class Query(msgspec.Struct):
    query: str | None = None
    type: str | list[str] | None = None
    limit: Annotated[float, Meta(ge=0)] | None = None  # 0 leaves it to the service.
    properties: Annotated[list[Statement], Meta(max_length=MOST_PROPERTIES)] = []
    type_strict: Literal["any", "all", "should"] = "any"

    def __post_init__(self) -> None:
        if self.query is None and not self.properties:
            raise ValueError("A query needs `query` or `properties`")

    @property
    def types(self) -> list[str]:
        return list(filter(str.strip, [self.type] if isinstance(self.type, str) else self.type or []))


class ExtensionSettings(msgspec.Struct):
    limit: Annotated[int, Meta(ge=0)] = 0
    content: Literal["literal", "id"] = "literal"


class Wanted(msgspec.Struct):
    id: str
    settings: dict[str, Any] | None = None

    def read_settings(self) -> ExtensionSettings:
        """OpenRefine sends the fields of a form as they are: numbers as text, and empty ones too."""
        given = {name: value for name, value in (self.settings or {}).items() if value not in ("", None)}
        try:
            return msgspec.convert(given, ExtensionSettings, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"The settings of {self.id} cannot be read: {error}") from None


class Extension(msgspec.Struct):
    ids: Annotated[list[str], Meta(max_length=MOST_IDS)]
    properties: Annotated[list[Wanted], Meta(max_length=MOST_PROPERTIES)]


def decode(field: str, text: str, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(text, type=kind)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{field} cannot be read: {error}") from None
