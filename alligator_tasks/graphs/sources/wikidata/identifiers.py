"""Which values are worth looking up as identifiers, and how Wikidata writes them."""

import re

from alligator_tasks.linking.entities import key_of

_DOI = re.compile(r"10\.\d{4,9}/\S+")
_DOI_PROPERTY = key_of("P356")
ARTICLE_IDS = {_DOI_PROPERTY, *map(key_of, ("P698", "P932", "P818"))}  # Also PubMed's, PubMed Central's and arXiv's.
# Such are the volumes, pages, years and places in a series of millions of items, however they are padded.
_COMMON_VALUE = re.compile(r".?|\d{1,4}|0*\d{1,3}", re.DOTALL)


def spellings(text: str, prop: int | None) -> list[str]:
    """None for a value that cannot identify anything without its property. An engine would read all that have it."""
    if not prop and _COMMON_VALUE.fullmatch(text):
        return []
    return list(dict.fromkeys([text, text.upper()])) if _DOI.fullmatch(text) else [text]  # DOIs are kept in capitals.


def evident_property(text: str) -> int | None:
    return _DOI_PROPERTY if _DOI.fullmatch(text) else None
