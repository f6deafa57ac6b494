"""The files that a pipeline's `write_results` writes, and names in `result_files`, such as a SemTab submission."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

import msgspec

from alligator_tasks.errors import OutputError
from alligator_tasks.output.folder import OutputFolder, Place, refusal
from alligator_tasks.output.ownership import EDITED
from alligator_tasks.running.run import Run
from alligator_tasks.tables.locations import failing_as
from alligator_tasks.tables.write import write_bytes

_BEING_WRITTEN = "*"


class DatasetFiles:
    """They have no annotations, so their checksums are in a hidden file."""

    def __init__(self, run: Run, folder: OutputFolder) -> None:
        self._run, self._folder = run, folder
        self._paths = [folder.path / name for name in run.pipeline.result_files]
        self._receipt = folder.path / f".{run.pipeline.pipeline_name}.sha256.json"

    def _checksums(self) -> dict[str, str]:
        return {path.name: file.sha256 for path in self._paths if (file := self._folder.file(path)).stamp}

    def _recorded(self) -> dict[str, str]:
        with failing_as(OutputError, "read", self._receipt), suppress(FileNotFoundError, msgspec.DecodeError):
            return msgspec.json.decode(self._receipt.read_bytes(), type=dict[str, str])
        return {}

    def _record(self, checksums: dict[str, str]) -> None:
        if self._paths:
            write_bytes(self._receipt, msgspec.json.encode(checksums))

    def check(self, places: Collection[Place] | None = None) -> None:
        """Raises if one is in the way. Before linking, `places` tell whether these tables were written here before."""
        self._folder.spare_inputs(self._paths)
        if self._run.settings.overwrite or not (found := self._checksums()):
            return
        ours = places is None or any(place.annotations for place in places)
        recorded = self._recorded() if ours else {}
        for name, checksum in found.items():
            if recorded.get(name) not in (checksum, _BEING_WRITTEN):
                why = EDITED if name in recorded else "is not an earlier result of these tables"
                raise refusal(self._folder.path / name, why)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A retry may replace whatever a writer that was killed has left."""
        self.check()
        self._record(dict.fromkeys(self._run.pipeline.result_files, _BEING_WRITTEN))
        try:
            yield
        finally:
            self._record(self._checksums())
