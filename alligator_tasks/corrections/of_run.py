"""Works out which corrections reach each table of a run, and stores what has changed. Part of the onboard stage."""

import logging
import os
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from alligator_tasks.corrections import changes
from alligator_tasks.corrections.file import Lines, lines_by_table
from alligator_tasks.corrections.meaning import IdCheck, LineMeanings, Objection
from alligator_tasks.corrections.recognition import Placement, Recognition
from alligator_tasks.linking.corrections import Correction
from alligator_tasks.plumbing.terminal import counted, printable
from alligator_tasks.running.run import Run
from alligator_tasks.settings.wording import option
from alligator_tasks.store.corrections import REVIEW, Kept, cells_of, oldest_first
from alligator_tasks.store.packing import digest
from alligator_tasks.store.tables import Withheld
from alligator_tasks.tables.sources import Source

log = logging.getLogger(__name__)
_SHOWN = 5


def advice(withheld: Withheld) -> str:
    """With the option that has them applied."""
    options = [
        option(name) + (f" {shlex.quote(value)}" if isinstance(value, str) else "")
        for name, value in withheld.remedy.items()
    ]
    return withheld.why + (f". To apply them here, run again with {' '.join(options)}" if options else "")


@dataclass
class Corrected:
    """One input's corrections."""

    placement: Placement
    kept: list[Kept]  # All that it will have in the store.
    in_force: list[Correction] = field(default_factory=list)
    withheld: list[Withheld] = field(default_factory=list)
    news: list[str] = field(default_factory=list)  # What the run's file does to its earlier corrections.

    @property
    def digests(self) -> list[str]:
        return list(map(digest, self.in_force))


def _some(descriptions: Iterable[str]) -> str:
    listed = list(descriptions)
    return "; ".join(listed[:_SHOWN]) + (f"; and {len(listed) - _SHOWN} more" if len(listed) > _SHOWN else "")


def _described(each: Kept) -> str:
    return f'"{each.correction.value}" as {each.correction.id or "none"}'


def _news(found: changes.FromFile, path: str, name: str) -> Iterator[str]:
    for what, kept in (
        (f"withdrawn, as {name} no longer has the line", found.withdrawn),
        (f"replaced by a line of {name}", found.replaced),
        (f"gone from {name}, but kept, as the review page or another file says the same", found.outlasting),
        ("from other files kept", [e for e in found.kept if e.is_line and {path, REVIEW}.isdisjoint(e.filed.files)]),
    ):
        if distinct := {digest(each.correction): each for each in kept}:  # One may be stored for several graphs.
            yield f"{counted(len(distinct))} {what}: {_some(map(_described, distinct.values()))}"


def _former_paths(tables: Mapping[str, Corrected], lines: Mapping[str, Lines]) -> list[str]:
    """A file has moved if one that had some of its lines is no longer there. Release 0.1.0 stored no path."""
    paths = set[str]()
    for name, own in lines.items():
        wanted = {digest(line) for _, line in own}
        shared = (each for each in tables[name].kept if each.is_line and digest(each.correction) in wanted)
        paths.update(path for each in shared for path in each.filed.files)
    return [path for path in paths if not path or (path.startswith("/") and not os.access(path, os.F_OK))]


class RunCorrections:
    """Nothing in the store changes until a table has been taken in, so a run that fails leaves all as it was."""

    def __init__(self, run: Run, sources: Sequence[Source]) -> None:
        self._run, self.id_check = run, IdCheck(run.retriever.graph)
        self._path = run.pipeline.get_path(run.settings.corrections) if run.settings.corrections else None
        self.file = str(self._path.resolve()).encode(errors="backslashreplace").decode() if self._path else ""
        self._meanings = LineMeanings(run.store.corrections, self.id_check, ())
        self._recognition = Recognition(run, self.file)
        self.placements = self._recognition.place(sources)

    def of_tables(self, names: Mapping[str, Source]) -> dict[str, Corrected]:
        """By stored name, for the inputs that are still in the run."""
        tables = {each.name: Corrected(each, self._gathered(each)) for each in self.placements if each.name in names}
        for table in tables.values():
            self.id_check.objections(table.kept)  # All at once, since each is asked about below.
        if self._path:
            self._read_file(self._path, names, tables)
        for table in tables.values():
            table.kept = self._confirmed(table.kept)
            table.in_force = changes.in_force(filter(self._holds, table.kept))
            table.withheld = [*self._recognition.withheld(table.placement), *self._withheld(table.kept)]
            for note in table.withheld:
                log.warning("%s", printable(f"{table.placement.source.name}: {advice(note)}"))
        return tables

    def _read_file(self, path: Path, names: Mapping[str, Source], tables: Mapping[str, Corrected]) -> None:
        called = {name: {each.filed.table for each in table.kept} for name, table in tables.items()}
        lines, others = lines_by_table(self._run, path, names, called)
        present = self.id_check.entities(each.id for each in others)  # The rest may be for another graph.
        read = chain((line for own in lines.values() for _, line in own), (e for e in others if e.id in present))
        self._meanings = LineMeanings(self._run.store.corrections, self.id_check, read)
        paths = [self.file, *_former_paths(tables, lines)]
        for name, own in lines.items():
            found = changes.with_file(tables[name].kept, paths, own, self._holds, self._meanings.of)
            tables[name].kept, tables[name].news = found.kept, list(_news(found, self.file, path.name))

    def _before(self, placement: Placement) -> list[Kept]:
        return self._recognition.kept.get(placement.name, [])

    def _gathered(self, placement: Placement) -> list[Kept]:
        """Its own corrections, and those that it takes over for cells that it has none for."""
        kept: list[Kept] = []
        for known in (each for each in reversed(placement.earlier) if each.kept):
            decided = {cells_of(each.correction) for each in kept}
            found = changes.under_headers(
                known.with_meanings(self.id_check), known.content.header, placement.content.header
            )
            found = found if known.name == placement.name else [replace(each, key="") for each in found]
            kept += [each for each in found if cells_of(each.correction) not in decided]
        if placement.name not in self._recognition.known:  # An upload may be corrected while it waits.
            kept += self._for_this_graph([each for each in self._before(placement) if not each.is_line], bare_only=True)
        return oldest_first(kept)

    def _for_this_graph(self, kept: Sequence[Kept], bare_only: bool = False) -> list[Kept]:
        meanings = self.id_check.meanings([each.correction for each in kept])
        return [
            each if bare_only and each.meaning else replace(each, meaning=meaning)
            for each, meaning in zip(kept, meanings, strict=True)
        ]

    def _holds(self, each: Kept) -> bool:
        return self.id_check.objections([each]) == [None]

    def _is_given(self, each: Kept) -> bool:
        """Whether it is a line of this run's file."""
        return bool(self.file) and each.is_line and each.filed.file == self.file

    def _objected(self, kept: Sequence[Kept]) -> list[tuple[Kept, Objection]]:
        """The latest for each cell that has no decision in this graph, or only one that the file would change."""
        decided = {cells_of(each.correction): each.correction for each in kept if self._holds(each)}
        latest = {cells_of(each.correction): each for each in kept}
        undecided = [
            each
            for cells, each in latest.items()
            if cells not in decided or (self._is_given(each) and decided[cells] != each.correction)
        ]
        return [(each, why) for each, why in zip(undecided, self.id_check.objections(undecided), strict=True) if why]

    def _confirmed(self, kept: Sequence[Kept]) -> list[Kept]:
        """Each also stays as it was, for the graph that it was made for."""
        doubted = [replace(each, key="") for each, objection in self._objected(kept) if not objection.final]
        if not self._run.settings.confirm_corrections:  # A line may have been confirmed with another table.
            doubted = [each for each in doubted if self._is_given(each) and self._meanings.holds(each.correction)]
        confirmed = self._for_this_graph(doubted)
        self._meanings.note(filter(self._is_given, confirmed))
        return oldest_first([*kept, *confirmed])

    def _withheld(self, kept: Sequence[Kept]) -> Iterator[Withheld]:
        objected = [(each, objection) for each, objection in self._objected(kept) if objection.is_news]
        for final in (True, False):
            if found := [f"{_described(each)}: {own.why}" for each, own in objected if own.final == final]:
                why = f"{counted(len(found))} kept but not applied: {_some(found)}"
                yield Withheld(why, {} if final else {"confirm_corrections": True})

    def store(self, table: Corrected) -> None:
        """The new place first, so that whatever is cut short leaves each correction in at least one."""
        run, placement = self._run, table.placement
        self._meanings.save()
        if run.scratch:
            return
        run.store.corrections.change(run.dataset, placement.name, self._before(placement), table.kept)
        for each in table.news:
            log.warning("%s", printable(f"{placement.source.name}: {each}"))
        for known in (each for each in (*placement.moved, placement.own) if each and each.name != placement.name):
            run.store.corrections.change(run.dataset, known.name, known.kept, [])
            if placement.supersedes(known):
                run.store.tables.rename(run.dataset, known.name, placement.name)
