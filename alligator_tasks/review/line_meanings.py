"""What the id in a line of a corrections file meant when the line was first read, whichever table that was for."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from alligator_tasks.linking.corrections import Correction, as_condition, plain
from alligator_tasks.review.meaning import IdCheck, without_text
from alligator_tasks.store.corrections import Corrections, Kept, Meaning
from alligator_tasks.store.packing import digest


def _key(line: Correction) -> str:
    """Without file, table or headers: a line stays the same line when those change."""
    return digest(plain(line.value), line.id, sorted(map(as_condition, line.where.values())))


class LineMeanings:
    """They come from equal corrections of any stored table, and from notes that outlast those tables."""

    def __init__(self, store: Corrections, id_check: IdCheck, lines: Iterable[Correction]) -> None:
        self._store, self._id_check = store, id_check
        by_key = {_key(line): line for line in lines if line.id}
        self._notes = store.notes(by_key)
        self._unsaved: dict[str, list[Meaning]] = {}
        self._known = defaultdict(list, {key: list(meanings) for key, meanings in self._notes.items()})
        for each in store.everywhere() if by_key else ():
            if each.meaning and (key := _key(each.correction)) in by_key and each.meaning not in self._known[key]:
                self._known[key].append(each.meaning)
        unread = [line for key, line in by_key.items() if not self._known[key]]
        for line, meaning in zip(unread, id_check.meanings(unread), strict=True):
            self._known[_key(line)].append(meaning)
        # All at once, since each is asked about later.
        id_check.objections([Kept(line, meaning) for key, line in by_key.items() for meaning in self._known[key]])
        self.note(Kept(by_key[key], each) for key in by_key.keys() - self._notes.keys() for each in self._known[key])

    def holds(self, line: Correction) -> bool:
        """A "none" cannot be mistaken for anything, so a file says it for every graph that it is given with."""
        return not line.id or None in self._id_check.objections([Kept(line, each) for each in self._known[_key(line)]])

    def of(self, lines: Sequence[Correction]) -> list[Meaning]:
        """One that does not hold here has no graph, so that it is stored beside any decision of its cells."""
        holding = list(map(self.holds, lines))
        here = iter(self._id_check.meanings([line for line, holds in zip(lines, holding, strict=True) if holds]))
        return [
            next(here) if holds else replace(self._known[_key(line)][-1], graph="")
            for line, holds in zip(lines, holding, strict=True)
        ]

    def note(self, lines: Iterable[Kept]) -> None:
        for each in lines:
            if each.correction.id and each.meaning:
                notes = self._notes.setdefault(key := _key(each.correction), [])
                if (note := without_text(each.meaning)) not in notes:
                    notes.append(note)
                    self._unsaved[key] = notes

    def save(self) -> None:
        self._store.keep_notes(self._unsaved)
        self._unsaved = {}
