"""The types of the settings that are more than a plain text, number or switch, and the passwords in their URLs."""

import re
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=1)]
Seconds = Annotated[float, Meta(ge=0)]
Index = Annotated[int, Meta(ge=0)]
Languages = Annotated[str, Meta(pattern=r"^[a-z-]+(?:, ?[a-z-]+)*\Z", description="codes such as de,en")]
PropertyId = Annotated[str, Meta(pattern=r"^P[1-9]\d*\Z", description="the id of a property, such as P1")]
Ids = str | list[str]
DELIMITERS = {"comma": ",", "semicolon": ";", "pipe": "|", "space": " ", "tab": "\t", "\\t": "\t"}  # By name.
Delimiter = Annotated[
    str,
    Meta(
        pattern=r'^(?:[^"\r\n]|comma|semicolon|pipe|space|tab|\\t)\Z',
        description="one character, or one of the words comma, semicolon, pipe, space and tab",
    ),
]
HeaderRow = Annotated[int, Meta(ge=0, le=1000)]
# People do not escape their passwords, so one ends at the last @ before the options of ours.
ACCOUNT = re.compile(r"(?<=://)([^:/]*):((?:(?![?&](?:table|schema|query)=).)*)@", re.DOTALL)
_OPTION = re.compile(r"([?&]\w*(?:password|pwd))=[^&]*", re.IGNORECASE)
HIDDEN = "***"


class ColumnRole(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    role: Literal["name", "list", "text", "part", "identifier", "kind", "latitude", "longitude", "value"]
    of: str | int | None = None
    property: str = ""
    codes: str = ""


class TargetColumns(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Columns by index or header. Those left out serve as evidence or, with `rest="IGNORED"`, are ignored."""

    NE: dict[str, str] = {}
    LIT: dict[str, str] = {}
    IGNORED: list[str | int] = []
    rest: Literal["IGNORED", "LIT"] = "LIT"
    roles: dict[str, ColumnRole] = {}


class ReadAs(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """How one sheet or file is read, whatever is set for the others."""

    encoding: str | None = None
    delimiter: Delimiter | None = None
    header_row: HeaderRow | None = None
    keep_long_rows: bool | None = None


def without_passwords(value: Any) -> Any:
    """Of a text or a list of texts. Any other value is returned as it is."""
    if isinstance(value, list | tuple):
        return list(map(without_passwords, value))
    return _OPTION.sub(rf"\1={HIDDEN}", ACCOUNT.sub(rf"\1:{HIDDEN}@", value)) if isinstance(value, str) else value
