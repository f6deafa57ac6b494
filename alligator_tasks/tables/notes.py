"""What a run says about the way in which a table was read."""

from collections.abc import Iterator, Mapping
from typing import Any


def remarks(notes: Mapping[str, Any]) -> Iterator[str]:
    """`notes` are those of a `Reading`."""
    if not (encoding := notes.get("encoding", "utf")).lower().startswith("utf"):
        yield f"read as {encoding}"
    if "header_row" in notes:
        yield f"the header is row {notes['header_row']}; what stands above it is kept in the annotations"
    if formulas := notes.get("unsaved_formulas"):
        count, first = formulas["count"], formulas["first"]
        which = f"the formula in {first} has" if count == 1 else f"{count:,} formulas, the first in {first}, have"
        yield f"{which} no saved value, and so no text; open the workbook in a spreadsheet and save it"
