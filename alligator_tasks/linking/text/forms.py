"""What a column's values look like, before the graph is asked."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from statistics import median
from typing import TypeVar

from alligator_tasks.linking.table import COUNTRY_CODES
from alligator_tasks.linking.text import WORD_LISTS, vocabulary
from alligator_tasks.linking.text.folding import fold
from alligator_tasks.linking.text.mentions import entity_id_in, read_mention
from alligator_tasks.linking.text.values import read_values, without_footnotes
from alligator_tasks.linking.text.vocabulary import BLANKS, GRAPH_ID_WORDS, HANDLE_WORDS, ID_WORDS, PLACEHOLDERS

T = TypeVar("T")
SAMPLE_SIZE = 30
LONGEST_CELL = 4000  # Linking reads no further, so that its memory does not grow with long cells.
NAMES, PROSE, CODES = "NAMES", "PROSE", "CODES"  # Forms that are not labels: such a column is NE or STRING.
_PROSE_WORDS = 9
_LONGEST_CODE = 40
_NUMBERING_GAP = 10  # Between the numbers of quarters or questions. Ids lie further apart.
_FLAGS = frozenset(WORD_LISTS["flags"])
_ADDRESS = re.compile(r"\w+://\S+|www\.\S+|\S+@\S+\.\w+|\S+\.(?:jpe?g|png|svg|gif|pdf|html?)", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]{3}|[^\W\d_\x00-\u2e7f]")
_CODE = re.compile(r"(?=.*\d)(?:[A-Z\d_:./#+-]+|[a-z]{0,4}[\d_:.-]+|[\da-f-]{8,})")
_LONGEST_ACRONYM = 4
_LONG_WORD, _SLUG = re.compile(r"(?<!\w)[^\W\d_]{5,}(?!\w)"), re.compile(r"[_/@:.]")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")


def is_blank(cell: str, codes: str = "") -> bool:
    """Among the codes of countries, and only there, NA is Namibia."""
    text = cell.strip()
    return not text or (text in BLANKS and not (text == "NA" and codes == COUNTRY_CODES))


def is_placeholder(cell: str) -> bool:
    """What stands for a value that nobody knows, such as 1900-01-01. As a name, it is a name like any other."""
    return cell.strip().lower() in PLACEHOLDERS


def header_words(header: str) -> list[str]:
    return fold(_CAMEL.sub(" ", header)).split()


def describing_kind(header: str) -> str:
    """Such as "postcode", if the column holds something that tells namesakes apart."""
    words = header_words(header)
    phrase = f" {' '.join(words)} "
    kinds = (kind for kind, own in vocabulary.DESCRIBING.items() if any(f" {each} " in phrase for each in own))
    return next(kinds, "") if vocabulary.NOT_DESCRIBING.isdisjoint(words) else ""


def spread(values: Sequence[T], size: int = SAMPLE_SIZE) -> list[T]:
    size = min(len(values), size)
    return [values[i * len(values) // size] for i in range(size)]


def distinct_values(cells: Iterable[str]) -> list[str]:
    return [
        text
        for text in dict.fromkeys(cell.strip() for cell in cells)
        if text not in BLANKS and not is_placeholder(text) and any(map(str.isalnum, without_footnotes(text)))
    ]


def has_repeats(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell.strip()]
    return len(set(filled)) <= 0.7 * len(filled)


def is_sentence(text: str, least_words: int = _PROSE_WORDS) -> bool:
    words = text.split()
    is_list = len(words) <= 3 * (text.count(",") + 1) and "," in text
    return len(words) >= least_words and sum(word.islower() for word in words) * 2 >= len(words) and not is_list


@lru_cache(maxsize=1 << 14)
def _form(text: str) -> str:
    values = read_values(text)
    if values.is_date:
        return "DATETIME"
    if values.numbers:
        return "NUMBER"
    mention = read_mention(text)
    if mention.entity_id:
        return NAMES
    if values.point or mention.text.lower() in _FLAGS:
        return "STRING"
    name = mention.text
    if _ADDRESS.fullmatch(name) or _CODE.fullmatch(name):
        return CODES
    if not _WORD.search(name) and (len(name) < 2 or any(map(str.isdigit, name))):
        return CODES
    return PROSE if is_sentence(text) else NAMES


def is_name(text: str) -> bool:
    return _form(text) == NAMES


def form_of(sample: Sequence[str]) -> str:
    """NAMES, PROSE, CODES (also addresses), NUMBER, DATETIME, or STRING for points, flags and mixtures."""
    forms = Counter(map(_form, sample))
    half = max(len(sample), 1) / 2
    if forms[NAMES] + forms[PROSE] >= half:
        return NAMES if forms[NAMES] >= half else PROSE
    if forms["NUMBER"] + forms["DATETIME"] >= half:
        # Numbers that happen to lie between 1000 and 2199 read as years.
        return "DATETIME" if forms["DATETIME"] >= 4 * forms["NUMBER"] else "NUMBER"
    return CODES if forms[CODES] >= half else "STRING"


def may_be_identifiers(sample: Sequence[str], header: Sequence[str] = ()) -> bool:
    """One token each, or groups with digits as in an IBAN; no measurements. Whole tables come in one case, so letters
    alone must also be few or of one length, unless the header's words say that they are codes."""
    are_codes = len(set(map(len, sample))) == 1 or not (ID_WORDS | HANDLE_WORDS).isdisjoint(header)

    def is_code(text: str) -> bool:
        has_digit, is_one_case = any(map(str.isdigit, text)), text in (text.upper(), text.lower())
        compact = " " not in text or (has_digit and is_one_case and not _LONG_WORD.search(text))
        decimal = re.fullmatch(r"-?\d+[.,]\d+", text)
        coded = has_digit or (is_one_case and (are_codes or len(text) <= _LONGEST_ACRONYM or bool(_SLUG.search(text))))
        return compact and coded and not decimal and (1 < len(text) <= _LONGEST_CODE or "/" in text or text.isdigit())

    return sum(map(is_code, sample)) >= 0.8 * len(sample) > 0


def are_graph_ids(header: str, values: Sequence[str]) -> bool:
    """Whether a column says that its short values with a Q are ids, and not quarters or a survey's questions."""
    numbers = sorted({int(each[1:]) for value in values if (each := entity_id_in(value))})
    if len(numbers) * 2 < max(len(values), 1):
        return False
    if not GRAPH_ID_WORDS.isdisjoint(header_words(header)):
        return True
    return median(b - a for a, b in pairwise([0, *numbers])) > _NUMBERING_GAP
