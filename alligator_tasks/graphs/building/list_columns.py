"""Which columns of an entity list hold its ids, labels and other fields, whatever their headers call them."""

from collections.abc import Sequence
from typing import NamedTuple

from alligator_tasks.errors import InputError
from alligator_tasks.linking.text import vocabulary
from alligator_tasks.linking.text.folding import fold, stem
from alligator_tasks.linking.text.forms import NAMES, PROSE, form_of, header_words, spread
from alligator_tasks.settings.wording import called, worded

FIELDS = ("id", "label", "aliases", "description", "type", "sitelinks")
SAMPLED_ROWS = 1000
_PARTS = "+"  # Between the headers of a label in parts.
_LEAST_DISTINCT = 0.9  # Of a column of ids. An entity may have several rows.
# The plainer words come first, so that "Vendor ID" wins over "Zip code".
_ID_WORDS = [vocabulary.words_of("header_words", name) for name in ("list_id", "list_code")]
# Not the key of its own list, although it may be the only code that every row has.
_NOT_OWN_IDS = vocabulary.words_of("header_words", "other_code")
_ALIAS_HEADERS = vocabulary.words_of("headers", "alias")
_PART_HEADERS = (vocabulary.GIVEN_NAME_HEADERS, vocabulary.FAMILY_NAME_HEADERS)


class ListColumns(NamedTuple):
    """Columns by their place."""

    id: int
    label: tuple[int, ...]  # Several, for a name in parts.
    aliases: tuple[int, ...]
    others: dict[str, int]  # The remaining fields, and the properties, by name.

    def by_column(self, rows: Sequence[Sequence[str]]) -> dict[str, list[str]]:
        """By field or property. A field that the list lacks is blank."""
        cells = {name: [""] * len(rows) for name in FIELDS}
        cells |= {"label": _joined(rows, self.label, " "), "aliases": _joined(rows, self.aliases, "|")}
        return cells | {name: _joined(rows, [at], "") for name, at in {"id": self.id, **self.others}.items()}

    def cells(self, row: Sequence[str]) -> dict[str, str]:
        """Of one row, without the blank ones."""
        return {name: text for name, (text,) in self.by_column([row]).items() if text}


def _joined(rows: Sequence[Sequence[str]], places: Sequence[int], between: str) -> list[str]:
    columns = [[row[at].strip() for row in rows] for at in places] or [[""] * len(rows)]
    if len(columns) == 1:
        return columns[0]
    return [between.join(filter(None, each)) for each in zip(*columns, strict=True)]


def split(cell: str) -> list[str]:
    """Its values."""
    return [value for each in cell.split("|") if (value := each.strip())] if "|" in cell else [cell] * bool(cell)


def names_of(label: str, aliases: str) -> list[str]:
    """The label first."""
    own = [label] if label else []
    return list(dict.fromkeys(own + split(aliases))) if aliases else own


class _Head:
    """A list's headers and first rows."""

    def __init__(self, file: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        self.file, self.rows = file, [row for row in rows if any(map(str.strip, row))]
        self.header = [name.lower() if name.lower() in FIELDS else name for name in map(str.strip, header)]
        self.shown = [name.strip() for name in header]
        self.words = [header_words(name.replace("#", " no ")) for name in header]
        self.places = [at for at, name in enumerate(self.header) if name]

    def headed(self, phrases: frozenset[str]) -> list[int]:
        return [at for at in self.places if " ".join(self.words[at]) in phrases]

    def given(self, setting: str, name: str) -> int:
        for spelt in (str.strip, fold):
            if found := [at for at in self.places if spelt(self.shown[at]) == spelt(name)]:
                return found[0]
        raise InputError(
            f'{called(setting)}: {self.file} has no column "{name}"; its columns are {", ".join(self.shown)}'
        )

    def _values(self, at: int) -> list[str]:
        return [text for row in self.rows if (text := row[at].strip())]

    def tells_rows_apart(self, at: int) -> bool:
        return len(set(self._values(at))) >= _LEAST_DISTINCT * len(self.rows)

    def has_names(self, at: int) -> bool:
        return form_of(spread(self._values(at))) in (NAMES, PROSE)

    def subject(self, at: int) -> set[str]:
        """What a header is about: "vendor", of "Vendor ID" and of "Vendor name"."""
        return {stem(word) for word in self.words[at] if word not in vocabulary.NAME_WORDS.union(*_ID_WORDS)}

    def about_the_list(self, places: Sequence[int], beside: Sequence[int]) -> list[int]:
        """Those whose headers name no subject, or that of the file or of a column beside them."""
        subjects = [{stem(word) for word in header_words(self.file)}, *map(self.subject, beside)]
        return [at for at in places if any(self.subject(at) <= each for each in subjects)]

    def unclear(self, field: str, likely: Sequence[int]) -> InputError:
        options = " or ".join(f'"{self.shown[at]}"' for at in likely)
        which = f"they may be in {options}" if len(likely) > 1 else f"its columns are {', '.join(self.shown)}"
        distinct = sorted(filter(self.tells_rows_apart, self.places), key=self.has_names)
        fitting = distinct if field == "id" else filter(self.has_names, self.places)
        example = self.shown[next(iter([*likely, *fitting]), 0)]
        in_form = f"Choose it as {called(f'{field}_column')}"
        return InputError(
            f"The headers of {self.file} do not tell which column has its {field}s; {which}. "
            + worded(f'Name it, as in --{field}-column "{example}" or {field}_column="{example}"', in_form, in_form)
        )


def _named_columns(head: _Head) -> list[int]:
    named = [at for at in head.places if not vocabulary.NAME_WORDS.isdisjoint(head.words[at])]
    secondary = head.headed(_ALIAS_HEADERS.union(vocabulary.MIDDLE_NAME_HEADERS))
    parts = [at for at in head.headed(frozenset().union(*_PART_HEADERS)) if len(head.words[at]) > 1]
    return [at for at in named if at not in secondary + parts]


def _id_column(head: _Head) -> int:
    if "id" in head.header:
        return head.header.index("id")
    distinct = [at for at in head.places if _NOT_OWN_IDS.isdisjoint(head.words[at]) and head.tells_rows_apart(at)]
    ranked = [[at for at in distinct if not words.isdisjoint(head.words[at])] for words in _ID_WORDS]
    likely = sorted(set().union(*ranked))
    beside = [at for at in head.places if at not in likely and (at in _named_columns(head) or head.has_names(at))]
    # A "Tax ID" in the middle of a list is a fact about its entities, and need not be what its owner joins on.
    choices = [*(head.about_the_list(each, beside) for each in ranked), [at for at in likely if likely == [0]]]
    if len(best := next(filter(None, choices), [])) != 1:
        raise head.unclear("id", best or likely)
    return best[0]


def _label_columns(head: _Head, id_column: int) -> tuple[int, ...]:
    if "label" in head.header:
        return (head.header.index("label"),)
    texts = [at for at in head.places if at != id_column and head.has_names(at)]
    named = [at for at in _named_columns(head) if at in texts]
    given, family = map(head.headed, _PART_HEADERS)
    own = head.about_the_list(named, [id_column])
    # Beside a first and a last name, "Title" is Dr and "Name" may be either.
    if len(given) == len(family) == 1 and not any(head.subject(at) for at in own):
        return given[0], family[0]
    unnamed = [at for at in head.about_the_list(texts, [id_column]) if head.subject(at)]
    first = named if len(named) == 1 and named == texts[:1] else []
    if len(best := own or unnamed or first or texts) != 1:
        raise head.unclear("label", own or unnamed or named)
    return (best[0],)


def _given_label(head: _Head, name: str) -> tuple[int, ...]:
    parts = [name] if fold(name) in map(fold, head.shown) else name.split(_PARTS)
    return tuple(head.given("label_column", part) for part in parts)


def find_columns(
    file: str, header: Sequence[str], rows: Sequence[Sequence[str]], id_column: str | None, label_column: str | None
) -> ListColumns:
    """From the headers and the first rows. What these leave in doubt is refused, since a guess could misplace ids."""
    head = _Head(file, header, rows)
    if repeated := [name for name in head.header if name and head.header.count(name) > 1]:
        raise InputError(f'{file} has two columns "{repeated[0]}"; put several values in one, with | between')
    own_id = head.given("id_column", id_column) if id_column else _id_column(head)
    label = _given_label(head, label_column) if label_column else _label_columns(head, own_id)
    rest = [at for at in head.places if at != own_id and (at,) != label]
    aliases = [at for at in rest if head.header[at] == "aliases"]
    # A column that was passed over for a field stays a property, under a name that is not the field's.
    others = {
        f"other {head.header[at]}" if head.header[at] in FIELDS[:2] else head.header[at]: at
        for at in rest
        if at not in aliases
    }
    if "label" not in head.header:  # A list in our own layout has said which column holds its aliases.
        aliases += [at for at in head.headed(_ALIAS_HEADERS) if at in rest]
    return ListColumns(own_id, label, tuple(aliases), others)
