"""What kind of column this is, from a sample of its values, and what the graph knows of them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from alligator_tasks.linking.mentions import read_mention
from alligator_tasks.linking.shortlist import Fit, Shortlist
from alligator_tasks.linking.values import read_values, without_footnotes

SAMPLE_SIZE = 30
NAMES = "NAMES"  # Not a final label: the graph and the NER model decide between NE and STRING.
_PROSE_WORDS = 9
_PLACEHOLDERS = {"n/a", "n.a.", "null", "nan", "tba", "tbd", "unknown"}
_FLAGS = {"yes", "no", "y", "n", "true", "false", "t", "f", "none"}
_ADDRESS = re.compile(r"\w+://\S+|www\.\S+|\S+@\S+\.\w+|\S+\.(?:jpe?g|png|svg|gif|pdf|html?)", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]{3}|[^\W\d_\x00-\u2e7f]")
_CODE = re.compile(r"(?=.*\d)(?:[A-Z\d_:./#+-]+|[a-z]{0,4}[\d_:.-]+|[\da-f-]{8,})")


def sample_values(cells: Iterable[str]) -> list[str]:
    """Distinct values, spread evenly over the cells, without blanks and placeholders."""
    distinct = [
        text
        for text in dict.fromkeys(cell.strip() for cell in cells)
        if text.lower() not in _PLACEHOLDERS and any(map(str.isalnum, without_footnotes(text)))
    ]
    size = min(len(distinct), SAMPLE_SIZE)
    return [distinct[i * len(distinct) // size] for i in range(size)]


def has_repeats(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell.strip()]
    return len(set(filled)) <= 0.7 * len(filled)


def _form(text: str) -> str:
    values, mention = read_values(text), read_mention(text)
    if values.is_date:
        return "DATETIME"
    if values.numbers:
        return "NUMBER"
    if mention.entity_id:
        return NAMES
    name = mention.text
    if values.point or _ADDRESS.fullmatch(name) or _CODE.fullmatch(name) or name.lower() in _FLAGS:
        return "STRING"
    if not _WORD.search(name) and (len(name) < 2 or any(map(str.isdigit, name))):
        return "STRING"
    words = text.split()
    prose = len(words) >= _PROSE_WORDS and sum(word.islower() for word in words) > len(words) / 2
    return "STRING" if prose and not _is_list(text) else NAMES


def _is_list(text: str) -> bool:
    return len(text.split()) <= 3 * (text.count(",") + 1)


def form_of(sample: Sequence[str]) -> str:
    """NUMBER, DATETIME, STRING (codes, addresses, flags, prose) or NAMES."""
    forms = Counter(map(_form, sample))
    if forms[NAMES] * 2 >= len(sample) > 0:
        return NAMES
    if (forms["NUMBER"] + forms["DATETIME"]) * 2 < max(len(sample), 1):
        return "STRING"
    # Numbers that happen to lie between 1000 and 2199 read as years.
    return "DATETIME" if forms["DATETIME"] >= 4 * forms["NUMBER"] else "NUMBER"


def known_share(shortlists: Sequence[Shortlist]) -> float:
    """The share of the sampled names that the graph has, exactly or nearly."""
    fits = [min((hit.fit for hit in each.hits), default=Fit.LOOSE) for each in shortlists]
    return sum((1, 0.7, 0.4, 0)[fit] for fit in fits) / max(len(fits), 1)


def _sentence_like(text: str) -> bool:
    words = text.split()
    return len(words) >= 4 and sum(word.islower() for word in words) * 2 >= len(words)


def is_entity_column(sample: Sequence[str], repeats: bool, known: float, ner_says_entity: bool) -> bool:
    """A column of names that the graph lacks is still one of entities: they come back as not found."""
    codes = Counter(len(text) for text in sample if text.isupper() and " " not in text)
    if len(sample) > 2 and max(codes.values(), default=0) >= 0.8 * len(sample):
        # Codes of one length identify rows, as an airport's do, unless they recur, as a state's do.
        return repeats and known >= 0.6
    proper = sum(not text[0].islower() and not _sentence_like(text) for text in sample) / len(sample)
    return known >= 0.4 or (proper > 0.5 and (known >= 0.1 or ner_says_entity))


def likely_types(shortlists: Sequence[Shortlist]) -> tuple[int, ...]:
    """The types that fit most of a column's names, if one also counts longer names such as "Cook County"."""
    cover = Counter(
        key
        for each in shortlists
        for key in {key for hit in each.hits if hit.fit < Fit.LOOSE for key in hit.entity.types}
    )
    least = max(3, len(shortlists) / 5, max(cover.values(), default=0) / 2)
    return tuple(sorted((key for key in cover if cover[key] >= least), key=lambda key: (-cover[key], key))[:4])


def implied_words(shortlists: Sequence[Shortlist]) -> str:
    """What most often stands beside the column's names in longer ones."""
    cover = Counter(
        words
        for each in shortlists
        for words in {
            " ".join(hit.name.replace(hit.searched, "", 1).split())
            for hit in each.hits
            if hit.fit == Fit.LONGER and hit.searched in hit.name
        }
    )
    best = min(cover, key=lambda words: (-cover[words], words), default="")
    return best if cover[best] >= max(3, len(shortlists) / 6) else ""
