"""Reads the file that the `synonyms` setting names."""

from pathlib import Path

from alligator_tasks.errors import InputError, SettingsError
from alligator_tasks.linking.text.folding import fold
from alligator_tasks.linking.text.synonyms import Synonyms
from alligator_tasks.linking.text.vocabulary import SYNONYM_WORDS
from alligator_tasks.tables.options import ReadOptions
from alligator_tasks.tables.read import read_table


def _is_header(row: list[str]) -> bool:
    """Or "old,new" would make Old Street the same as New Street."""
    return all(word in SYNONYM_WORDS or word.isdecimal() for cell in row for word in fold(cell).split())


def read_synonyms(path: Path | None) -> Synonyms:
    if path is None:
        return Synonyms()
    try:
        rows = [row for row in read_table(path, ReadOptions(header_row=0, keep_long_rows=True))[1] if any(row)]
    except InputError as error:
        raise SettingsError(f"synonyms: {error}") from None
    groups = rows[1:] if rows and _is_header(rows[0]) else rows
    if lone := [row for row in groups if sum(bool(fold(cell)) for cell in row) < 2]:
        raise SettingsError(
            f'synonyms: "{max(lone[0])}" stands alone in {path.name}; a row takes two or more words or phrases that '
            "mean the same, each in a cell of its own, as in FT,Foundation Trust"
        )
    return Synonyms(groups)
