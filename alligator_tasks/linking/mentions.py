"""From a cell's text to the names worth looking up."""

import html
import re
from typing import NamedTuple

from anyascii import anyascii

from alligator_tasks.linking.folding import fold
from alligator_tasks.linking.values import without_footnotes

LONGEST_NAME = 250
_MOST_PARTS = 4
_ENTITY_ID = re.compile(r"(?:https?://[\w.:-]+/(?:entity|wiki)/|wd:)?(Q[1-9]\d{0,14})")
_ARTICLE_URL = re.compile(r"https?://(?:[\w-]+\.)*(?:wikipedia|dbpedia)\.org/(?:wiki|resource|page)/(\S+)")
_SEPARATOR = re.compile(r"[,;/|()\n]|\s[-\u2013\u2014]\s|\s\s")
_OTHER_ALPHABET = re.compile(r"[\u0370-\u058f\u10a0-\u10ff]")  # Greek, Cyrillic, Armenian, Georgian.
_ESCAPE = re.compile(r"(?:%[0-9A-Fa-f]{2})+")


class Mention(NamedTuple):
    text: str  # Empty if the cell names nothing.
    parts: tuple[str, ...] = ()  # A name and its qualifiers, or the members of a list.
    bracketed: int = 0  # The place, from 1, of the first part that stands in brackets.
    entity_id: str = ""  # Set if the cell holds an id or an entity URL.


def read_mention(cell: str) -> Mention:
    text = cell.strip()
    if found := _ENTITY_ID.fullmatch(text):
        return Mention(text, entity_id=found[1])
    if found := _ARTICLE_URL.fullmatch(text):
        text = _ESCAPE.sub(lambda m: bytes.fromhex(m[0].replace("%", "")).decode(errors="replace"), found[1])
    if " " not in text:
        text = text.replace("_", " ")
    text = html.unescape(text[:LONGEST_NAME]) if ";" in text else text[:LONGEST_NAME]
    # A title such as "[REC]" is not a footnote to nothing.
    text = without_footnotes(text).strip() or text
    if not fold(text):
        return Mention("")
    whole = " ".join(text.split())
    parts = [" ".join(part.split()) for part in _SEPARATOR.split(text) if fold(part)]
    before, bracket, _ = text.partition("(")
    bracketed = 1 + sum(bool(fold(part)) for part in _SEPARATOR.split(before)) if bracket else 0
    if parts == [whole]:
        # The graph may know the name in Latin letters only.
        parts = [anyascii(whole)] if _OTHER_ALPHABET.search(whole) else []
    return Mention(whole, tuple(parts[:_MOST_PARTS]), bracketed)
