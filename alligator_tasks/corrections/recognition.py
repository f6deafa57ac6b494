"""Which stored table each input of a run is. A path alone does not say: files move, and others take their place."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from alligator_tasks.corrections.stored_tables import MOST_COMPARED, Known, Lookalikes, file_of
from alligator_tasks.errors import AlligatorError, InputError, StoreError
from alligator_tasks.plumbing.terminal import counted
from alligator_tasks.running.run import Run
from alligator_tasks.settings.wording import called
from alligator_tasks.store.packing import digest
from alligator_tasks.store.tables import Withheld
from alligator_tasks.tables.likeness import Content, Likeness, likeness
from alligator_tasks.tables.options import ReadOptions
from alligator_tasks.tables.sources import Source, from_file

log = logging.getLogger(__name__)
NAMELESS = "dataframe"  # What a DataFrame without a table name is called. It is no stored table.
_GONE = "which is no longer there"
_COPY = "which is still there"
_REPLACED = "which was here before"


@dataclass(eq=False)
class Placement:
    """An input, and what it has to do with the stored tables."""

    source: Source
    name: str = ""  # In the store.
    own: Known | None = None  # The stored table of its name and origin, which it replaces.
    moved: list[Known] = field(default_factory=list)  # What it was stored as before. It takes their corrections,
    copied: list[Known] = field(default_factory=list)  # and a copy of those of these.
    doubts: dict[Known, str] = field(default_factory=dict)  # What it may be, and what speaks against that.
    error: InputError | None = None

    @cached_property
    def content(self) -> Content:
        return Content(self.source.read)

    @cached_property
    def digest(self) -> str:
        return self.source.digest()

    @cached_property
    def file(self) -> str:
        return file_of(self.source.origin)

    @property
    def earlier(self) -> list[Known]:
        return [*self.copied, *self.moved, *filter(None, [self.own])]

    @property
    def has_corrections(self) -> bool:
        return any(each.kept for each in self.earlier)

    def is_near(self, known: Known) -> bool:
        return self.source.name in known.names or (bool(self.file) and self.file == known.file)

    def is_unchanged(self, known: Known) -> bool:
        """Without reading either. The sheets of a workbook share a digest, and an upload's origin names no sheet."""
        same_sheet = self.source.origin.removeprefix(self.file) == known.origin.removeprefix(known.file)
        return self.digest == known.digest and same_sheet and (bool(self.file) or self.is_near(known))

    def supersedes(self, known: Known) -> bool:
        """An earlier export under another name keeps its rows and links, which may be nowhere else."""
        return self.is_near(known) or self.is_unchanged(known)

    def likeness(self, known: Known, same_place: bool) -> Likeness:
        return Likeness.SAME if self.is_unchanged(known) else likeness(known.content, self.content, same_place)


class _Move(NamedTuple):
    signs: tuple[bool, ...]  # Greater for the likelier of two.
    placement: Placement
    known: Known


def _grouped(tables: Iterable[Known], key: Callable[[Known], str]) -> dict[str, Lookalikes]:
    groups = defaultdict(list)
    for each in filter(key, tables):
        groups[key(each)].append(each)
    return {name: Lookalikes(own) for name, own in groups.items()}


class Recognition:
    def __init__(self, run: Run, corrections_file: str) -> None:
        self._run, self._file, store = run, corrections_file, run.store
        self.kept = store.corrections.of_dataset(run.dataset)
        self.known = {
            name: Known(store, run.dataset, name, latest, self.kept.get(name, []))
            for name, latest in store.tables.latest(run.dataset).items()
        }
        self._corrected = [each for each in self.known.values() if each.kept]
        self._by_name: dict[str, list[Known]] = defaultdict(list)
        for each in self.known.values():
            for name in each.names:
                self._by_name[name].append(each)
        self._by_file = _grouped(self._corrected, lambda each: each.file)
        self._by_digest = _grouped(self._corrected, lambda each: each.digest)
        self._claimed: set[Known] = set()
        self._tables_in = cache(self._open)
        self._is_in_its_file = cache(self._look_in_its_file)

    @cached_property
    def _missing(self) -> Lookalikes:
        return Lookalikes([each for each in self._corrected if each.is_missing])

    def place(self, sources: Sequence[Source]) -> list[Placement]:
        placements, moves = list(map(Placement, sources)), list[_Move]()
        many = len(placements) > MOST_COMPARED
        for step in (self._find_own, lambda each: moves.extend(self._find_elsewhere(each, many))):
            for each in placements:
                try:
                    if not each.error:
                        step(each)
                except InputError as error:
                    each.error = error
        self._follow(moves)
        followed = {known for each in placements for known in each.moved}
        for each in placements:
            each.doubts = {known: why for known, why in each.doubts.items() if known not in followed}
        names = self._run.settings.adopt_corrections or []
        for name in [names] if isinstance(names, str) else names:
            self._adopt(name, [each for each in placements if not each.error])
        self._give_names(placements)
        return placements

    def _give_names(self, placements: Sequence[Placement]) -> None:
        """Another run may be storing another table of the same name just now. The first to claim it has it."""
        run, refused = self._run, set[str]()
        while True:
            taken = refused.union(self.known)
            for each in placements:
                each.name = self._name(each, taken)
                taken.add(each.name)
            new = {each.name: each.source.origin for each in placements if each.name not in self.known}
            if run.scratch or not (lost := run.store.names.claim(run.id, run.dataset, new)):
                return
            refused |= lost

    def _at_stake(self, known: Known) -> bool:
        """The lines of this run's corrections file reach every input anyway."""
        return not all(each.is_line and self._file and {self._file, ""} & {*each.filed.files} for each in known.kept)

    def _is_nameless(self, source: Source) -> bool:
        return bool(self._run.scratch) and (source.name, source.origin) == (NAMELESS, "")

    def _find_own(self, placement: Placement) -> None:
        source = placement.source
        if self._is_nameless(source):
            return
        here = [each for each in self._by_name[source.name] if each.origin == source.origin]
        if (self._run.dataset, source.name) in self._run.pipeline.get_stored_tables():
            placement.own = self.known.get(source.name)
        else:
            verdicts = {each: placement.likeness(each, same_place=True) for each in here if each.kept}
            same = [each for each, verdict in verdicts.items() if verdict == Likeness.SAME]
            same.sort(key=lambda each: not placement.is_unchanged(each))
            bare = [each for each in here if not each.kept]
            unsure = [each for each, verdict in verdicts.items() if verdict == Likeness.UNSURE]
            placement.own = next(iter([*same, *bare, *(each for each in unsure if not self._at_stake(each))]), None)
            # Of a plainly different one it is enough to hear once.
            doubted = unsure if placement.own else verdicts
            placement.doubts = {each: _REPLACED for each in doubted if each is not placement.own}
        if placement.own:
            self._claimed.add(placement.own)

    def _candidates(self, placement: Placement, many: bool) -> Iterator[Known]:
        """Comparing means reading both tables, so there has to be a reason for it.

        Each of `many` inputs is compared with only the likeliest few, or the work would grow with their square.
        """
        source, own = placement.source, placement.own
        looked_before = own and placement.is_unchanged(own) and not own.had_doubts
        namesakes = [each for each in self._by_name[source.name] if each.kept]
        only_moved = any(each.is_missing and placement.is_unchanged(each) for each in namesakes)
        groups = self._by_file.get(placement.file), self._by_digest.get(placement.digest)
        found = (
            group.of(placement.content) if many else group.tables
            for group in filter(None, (*groups, None if looked_before or only_moved else self._missing))
        )
        for each in dict.fromkeys(chain(namesakes, *found)):
            if each is not own and each not in placement.doubts:
                yield each
        if not own:  # Or a table would leave a copy of itself behind each time that its folder is renamed.
            yield from (
                each for each in self._by_name[source.name] if not each.kept and self._has_left(each, placement)
            )

    def _find_elsewhere(self, placement: Placement, many: bool) -> Iterator[_Move]:
        if placement.has_corrections:
            return
        for each in self._candidates(placement, many):
            left = each not in self._claimed and self._has_left(each, placement)
            verdict = placement.likeness(each, same_place=left and placement.is_near(each))
            if verdict == Likeness.SAME and left:
                same_folder = Path(each.file).parent.name == Path(placement.file).parent.name
                named = placement.source.name in each.names
                signs = bool(each.kept), named, placement.is_near(each), placement.is_unchanged(each), same_folder
                yield _Move(signs, placement, each)
            if verdict != Likeness.OTHER and each.kept:
                placement.doubts[each] = _GONE if left else _COPY

    def _has_left(self, known: Known, placement: Placement) -> bool:
        """Whether the input can be that table without there being two of it."""
        source = placement.source
        # A name that someone chose is not given up for another.
        may_be_renamed = known.is_named_after_its_file and not self._run.settings.table_name
        if self._is_nameless(source) or not (source.name in known.names or may_be_renamed):
            return False
        if known.origin == source.origin:
            return True
        return bool(known.file) and not self._is_in_its_file(known, placement.file == known.file)

    def _open(self, file: str) -> list[Source]:
        (path := self._run.pipeline.get_path(file)).stat()
        return from_file(path, ReadOptions.of(self._run.settings)._replace(sheet=None))

    def _look_in_its_file(self, known: Known, in_the_input: bool) -> bool:
        """If that cannot be told, it is."""
        try:
            tables = self._tables_in(known.file)
            if in_the_input and len(tables) == 1:  # The input itself, with or without the name of its sheet.
                return False
            there = (Placement(each) for each in tables if each.origin == known.origin)
            return any(each.likeness(known, same_place=True) == Likeness.SAME for each in there)
        except (FileNotFoundError, NotADirectoryError):
            return False
        except StoreError:
            raise
        except (AlligatorError, OSError):
            return True

    def _follow(self, moves: Sequence[_Move]) -> None:
        """The likeliest first. Where two are as likely, neither is taken, and the doubts remain."""
        settled: set[object] = set()
        for signs in sorted({each.signs for each in moves}, reverse=True):
            level = [each for each in moves if each.signs == signs and settled.isdisjoint(each[1:])]
            rivals = Counter(party for each in level for party in each[1:])
            for _, placement, known in level:
                if rivals[placement] == rivals[known] == 1 and not placement.error:
                    placement.moved.append(known)
                    self._claimed.add(known)
            settled.update(rivals)

    def _adopt(self, name: str, placements: Sequence[Placement]) -> None:
        if not ((known := self.known.get(name)) and known.kept):
            others = ", ".join(each.name for each in self._corrected[:20]) or "none"
            log.warning(
                f"{called('adopt_corrections')}: no stored table %r has corrections; those that have: %s", name, others
            )
            return
        takers = [each for each in placements if known in each.doubts or len(placements) == 1]
        for each in (each for each in takers if known not in each.earlier):
            alone = len(takers) == 1 and known not in self._claimed
            (each.moved if alone and self._has_left(known, each) else each.copied).append(known)
        if not any(known in each.earlier for each in placements):
            log.warning(
                f"{called('adopt_corrections')}: no input is like %r; to adopt them anyway, link the one table alone",
                name,
            )

    def _name(self, placement: Placement, taken: set[str]) -> str:
        source, own = placement.source, placement.own
        if own and (own.kept or own.name == source.name):
            return own.name
        if source.name not in taken:
            return own.name if own else source.name
        former = [each for each in (*placement.moved, own) if each and source.name in each.names]
        if former:
            return min(each.name for each in former)
        names = (f"{source.name}-{digest(source.origin, *[n][:n])[:6]}" for n in count())
        return next(each for each in names if each not in taken)

    def withheld(self, placement: Placement) -> Iterator[Withheld]:
        """For a table that has no corrections of its own."""
        for known, why in placement.doubts.items():
            if self._at_stake(known) and not placement.has_corrections:
                place = f" ({known.origin})" if known.file else ""
                whose = f'they are for "{known.name}"{place}, {why}, and this may be another table'
                yield Withheld(f"{counted(len(known.kept))} not applied: {whose}", {"adopt_corrections": known.name})
