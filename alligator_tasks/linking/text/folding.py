"""The form in which names are compared: no case, accents or punctuation. Short texts are memoized."""

import re
import string
import unicodedata
from collections.abc import Callable
from typing import TypeVar

from alligator_tasks.linking.text import WORD_LISTS

T = TypeVar("T")
_MOST_TEXTS = 1 << 16
_LONGEST_TEXT = 200  # So that memory does not grow with long cells.
_DROPPED = "'.`"
_SPACED = "".join(mark for mark in string.punctuation + string.whitespace if mark not in _DROPPED)
_CONTROL = bytes(range(32))
_ASCII = bytes.maketrans(
    (string.ascii_uppercase + _SPACED).encode() + _CONTROL,
    string.ascii_lowercase.encode() + b" " * (len(_SPACED) + len(_CONTROL)),
)


class _Memo(dict[str, T]):
    def __init__(self, work: Callable[[str], T]) -> None:
        self._work = work

    def __missing__(self, text: str) -> T:
        answer = self._work(text)
        if len(self) >= _MOST_TEXTS:
            self.clear()
        if len(text) <= _LONGEST_TEXT:
            self[text] = answer
        return answer


def memoized(work: Callable[[str], T]) -> Callable[[str], T]:
    return _Memo(work).__getitem__


class _Letters(dict[int, str]):
    """What each character folds to, worked out on first sight."""

    def __missing__(self, code: int) -> str:
        letter = chr(code)
        category = unicodedata.category(letter)
        accent = 0x300 <= code <= 0x36F  # Other scripts' combining marks are letters in all but name.
        folded = "" if accent or category == "Cf" else letter if category[0] in "LMN" else " "
        return self.setdefault(code, folded)


_LETTERS = _Letters({ord(mark): "" for mark in _DROPPED + "\u2018\u2019\u02bb\u02bc"})
_LETTERS.update({ord(a): b for a, b in zip("øłđðħ\u0131ə", "olddhie", strict=True)})
_LETTERS.update({ord("æ"): "ae", ord("œ"): "oe", ord("þ"): "th"})
_AMPERSAND = re.compile(r"\s*&\s*")
SPELLINGS: dict[str, str] = WORD_LISTS["spellings"]
_RESPELT = frozenset(SPELLINGS)
_QUALIFIER = re.compile(r", | \(")
_ENDING = re.compile(r"[iyes](?<=\w{4})(?:(?<=i)es|(?<=e)s|(?<!i))\b")  # -ies, -y, -es, -e or -s, after three letters.
_SAME_SOUNDS = {"tsch": "ch", "tch": "ch", "sch": "sh", "kh": "h", "ph": "f", "ck": "k", "ou": "u", "ff": "v"}
_SAME_SOUNDS |= {"ch": "ch", "c": "k", "yo": "e", "io": "e", "ye": "e", "ie": "e", "ks": "x"}
_SAME_SOUNDS |= {"y": "i", "j": "i", "w": "v"}
_SOUNDS, _DOUBLED = re.compile("|".join(_SAME_SOUNDS)), re.compile(r"(\D)\1+")
FUNCTION_WORDS: frozenset[str] = frozenset(WORD_LISTS["function_words"])


def fold_once(text: str) -> str:
    """Lower-case words without accents or punctuation, separated by single spaces. For a text that will not come
    again, this is quicker than `fold`."""
    if text.isascii() and text.isalnum():
        return text.lower()
    if "&" in text:
        text = _AMPERSAND.sub(" and ", text)
    if text.isascii():
        words = text.encode().translate(_ASCII, b"'.`").decode().split()
    else:
        words = unicodedata.normalize("NFKD", text).casefold().translate(_LETTERS).split()
    if len(words) > 1 and not _RESPELT.isdisjoint(words):
        words = [SPELLINGS.get(word, word) for word in words]
    return " ".join(words)


fold = memoized(fold_once)


def compact(folded: str) -> str:
    """A folded name without its spaces, so that "J. K. Rowling" equals "J.K. Rowling"."""
    return folded.replace(" ", "")


def initialled(folded: str) -> str:
    """The compact form of a person's name with only the initial of the first name: "fhoyle"."""
    return folded[:1] + folded.rpartition(" ")[2]


def sound(letters: str) -> str:
    """A compact name without what transliterations differ in: "Chaykovskiy" sounds as "Tchaikovsky" does."""
    return _DOUBLED.sub(r"\1", _SOUNDS.sub(lambda found: _SAME_SOUNDS[found[0]], letters))


def head(name: str) -> str:
    """A name without a qualifier in brackets or after a comma; empty if it has none."""
    found = ("," in name or "(" in name) and _QUALIFIER.search(name)
    return name[: found.start()] if found else ""


def stem(folded: str) -> str:
    """Rough enough that a header "Counties" meets the type "county"."""
    return _ENDING.sub("", folded)
