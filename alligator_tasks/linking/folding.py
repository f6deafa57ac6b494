"""The form in which names are compared: no case, accents or punctuation."""

import re
import string
import unicodedata

_DROPPED = "'.`"
_SPACED = "".join(mark for mark in string.punctuation + string.whitespace if mark not in _DROPPED)
_CONTROL = bytes(range(32))
_ASCII = bytes.maketrans(
    (string.ascii_uppercase + _SPACED).encode() + _CONTROL,
    string.ascii_lowercase.encode() + b" " * (len(_SPACED) + len(_CONTROL)),
)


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


def fold(text: str) -> str:
    """Lower-case words without accents or punctuation, separated by single spaces."""
    if "&" in text:
        text = _AMPERSAND.sub(" and ", text)
    if text.isascii():
        return " ".join(text.encode().translate(_ASCII, b"'.`").decode().split())
    return " ".join(unicodedata.normalize("NFKD", text).casefold().translate(_LETTERS).split())


def compact(folded: str) -> str:
    """A folded name without its spaces, so that "J. K. Rowling" equals "J.K. Rowling"."""
    return folded.replace(" ", "")


def initialled(folded: str) -> str:
    """The compact form of a person's name with only the initial of the first name: "fhoyle"."""
    return folded[:1] + folded.rpartition(" ")[2]
