"""Works out which corrections reach each table of a run, and stores what has changed. Part of the onboard stage."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from alligator_tasks.linking.corrections import Correction
from alligator_tasks.plumbing.terminal import printable
from alligator_tasks.results.report import advice, counted
from alligator_tasks.review import changes
from alligator_tasks.review.corrections_file import Lines, lines_by_table
from alligator_tasks.review.meaning import IdCheck, Objection
from alligator_tasks.review.recognition import Placement, Recognition
from alligator_tasks.running.run import Run
from alligator_tasks.store.corrections import Kept, cells_of, oldest_first
from alligator_tasks.store.packing import digest
from alligator_tasks.store.tables import Withheld
from alligator_tasks.tables.sources import Source

log = logging.getLogger(__name__)
_SHOWN = 5


@dataclass
class Corrected:
    """One input's corrections."""

    placement: Placement
    kept: list[Kept]  # All that it will have in the store.
    in_force: list[Correction] = field(default_factory=list)
    withheld: list[Withheld] = field(default_factory=list)

    @property
    def digests(self) -> list[str]:
        return list(map(digest, self.in_force))


class RunCorrections:
    """Nothing in the store changes until a table has been taken in, so a run that fails leaves all as it was."""

    def __init__(self, run: Run, sources: Sequence[Source]) -> None:
        self._run, self.id_check = run, IdCheck(run.retriever.graph)
        self._path = run.pipeline.get_path(run.settings.corrections) if run.settings.corrections else None
        self.file = str(self._path.resolve()).encode(errors="backslashreplace").decode() if self._path else ""
        self._recognition = Recognition(run, self.file)
        self.placements = self._recognition.place(sources)

    def of_tables(self, names: Mapping[str, Source]) -> dict[str, Corrected]:
        """By stored name, for the inputs that are still in the run."""
        tables = {each.name: Corrected(each, self._gathered(each)) for each in self.placements if each.name in names}
        lines: Mapping[str, Lines] = {}
        if self._path:
            called = {name: {each.filed.table for each in table.kept} for name, table in tables.items()}
            lines = lines_by_table(self._run, self._path, names, called, self.id_check)
        for name, table in tables.items():
            self.id_check.objections(table.kept)  # All at once, since each is asked about below.
            if name in lines:
                table.kept = changes.with_file(table.kept, self.file, lines[name], self._holds, self.id_check.meanings)
            if self._run.settings.confirm_corrections:
                table.kept = self._confirmed(table.kept)
            table.in_force = changes.in_force(filter(self._holds, table.kept))
            table.withheld = [*self._recognition.withheld(table.placement), *self._withheld(table.kept)]
            for note in table.withheld:
                log.warning("%s", printable(f"{table.placement.source.name}: {advice(note)}"))
        return tables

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

    def _objected(self, kept: Sequence[Kept]) -> list[tuple[Kept, Objection]]:
        """The latest for each cell that has no decision in this graph."""
        decided = {cells_of(each.correction) for each in kept if self._holds(each)}
        latest = {cells_of(each.correction): each for each in kept}
        undecided = [each for cells, each in latest.items() if cells not in decided]
        return [(each, why) for each, why in zip(undecided, self.id_check.objections(undecided), strict=True) if why]

    def _confirmed(self, kept: Sequence[Kept]) -> list[Kept]:
        """Each also stays as it was, for the graph that it was made for."""
        doubted = [replace(each, key="") for each, objection in self._objected(kept) if not objection.final]
        return oldest_first([*kept, *self._for_this_graph(doubted)])

    def _withheld(self, kept: Sequence[Kept]) -> Iterator[Withheld]:
        objected = self._objected(kept)
        for final in (True, False):
            if found := [(each.correction, objection.why) for each, objection in objected if objection.final == final]:
                shown = "; ".join(f'"{each.value}" as {each.id or "none"}: {why}' for each, why in found[:_SHOWN])
                more = f"; and {len(found) - _SHOWN} more" if len(found) > _SHOWN else ""
                why = f"{counted(len(found))} kept but not applied: {shown}{more}"
                yield Withheld(why, {} if final else {"confirm_corrections": True})

    def store(self, table: Corrected) -> None:
        """The new place first, so that whatever is cut short leaves each correction in at least one."""
        run, placement = self._run, table.placement
        if run.scratch:
            return
        run.store.corrections.change(run.dataset, placement.name, self._before(placement), table.kept)
        for known in (each for each in (*placement.moved, placement.own) if each and each.name != placement.name):
            run.store.corrections.change(run.dataset, known.name, known.kept, [])
            if placement.supersedes(known):
                run.store.tables.rename(run.dataset, known.name, placement.name)
