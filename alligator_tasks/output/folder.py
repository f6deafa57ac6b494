"""A run's output folder: which files a table gets, and whether those that are there may be replaced."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec

from alligator_tasks.errors import InputError, OutputError
from alligator_tasks.output.columns import CHANGES_FORMAT
from alligator_tasks.output.explanations import CANDIDATES_FORMAT
from alligator_tasks.output.ownership import EDITED, OF_ANOTHER, Ownership
from alligator_tasks.output.staging import sha256_of, stamp_of
from alligator_tasks.running.run import Run
from alligator_tasks.settings.wording import called, option
from alligator_tasks.store.outputs import Outputs
from alligator_tasks.store.packing import digest
from alligator_tasks.tables.locations import failing_as, identity

_RECEIPT, _SEAL = "receipt", "seal"
ANNOTATIONS = "annotations.json"
FOREIGN = "is not an earlier result of this table"
_LONGEST_NAME_BYTES = 255 - len(f".{ANNOTATIONS}")


class Receipt(msgspec.Struct):
    source: str  # A digest of where the table came from: annotations get passed on, and paths tell on their owner.
    reading: str  # A digest of the options that it was read with.
    sha256: dict[str, str]  # By file name. It includes what earlier runs wrote in other formats.


class _Column(msgspec.Struct):
    name: str


class Annotations(msgspec.Struct):
    """What is needed of an annotations file to recognise its table."""

    columns: list[_Column]
    files: Annotated[list[str], msgspec.Meta(min_length=1)]
    receipt: Receipt
    edited: bool = False
    edition: str = ""

    @property
    def header(self) -> list[str]:
        return [column.name for column in self.columns]


def edition_of(annotations: Mapping[str, Any]) -> str:
    """Equal for equal results, whichever earlier result each has been compared with."""
    files = [each for each in annotations["files"] if not each.endswith(f".{CHANGES_FORMAT}")]
    document = {**annotations, "files": files, "changes": None, _RECEIPT: None}
    return digest(msgspec.json.decode(msgspec.json.encode(document)))


def sealed(annotations: Mapping[str, Any], receipt: Receipt) -> bytes:
    """The file's content, with a digest of itself."""
    document = msgspec.json.decode(msgspec.json.encode({**annotations, _RECEIPT: receipt}))
    return msgspec.json.format(msgspec.json.encode(document | {_SEAL: digest(document)})) + b"\n"


def parse_annotations(content: bytes) -> Annotations | None:
    """None if it is no annotations file with a receipt."""
    try:
        document = msgspec.json.decode(content, type=dict)
        edited = document.pop(_SEAL, None) != digest(document)
        found = msgspec.convert(document | {"edited": edited}, Annotations)
        return msgspec.structs.replace(found, edition=edition_of(document))
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None


def refusal(path: Path, why: str) -> InputError:
    return InputError(
        f"{path} {why}, and is kept; choose another output folder, or replace it with {option('overwrite')}"
    )


class File(NamedTuple):
    stamp: object = None
    sha256: str = ""  # Empty if it may not be read.
    annotations: Annotations | None = None


@dataclass
class Place:
    """What is there, where a table's files belong."""

    source: str
    files: dict[Path, File]  # As `OutputFolder.paths`.
    own: set[Path] = field(default_factory=set)  # Those that are this table's unedited results.

    @property
    def annotations_path(self) -> Path:
        return list(self.files)[-1]

    @property
    def annotations(self) -> Annotations | None:
        return self.files[self.annotations_path].annotations

    @property
    def in_the_way(self) -> list[Path]:
        return [path for path, file in self.files.items() if file.stamp and path not in self.own]

    def on_receipt(self, path: Path) -> bool:
        """Whether the file is as the annotations say, whichever table they are about."""
        found = self.annotations
        if not found or found.edited:
            return False
        return path == self.annotations_path or self.files[path].sha256 in found.receipt.sha256.values()

    def holds(self, edition: str) -> bool:
        files = (each for each in self.files if not each.name.endswith(f".{CHANGES_FORMAT}"))
        return all(map(self.on_receipt, files)) and getattr(self.annotations, "edition", None) == edition

    def refusal(self, path: Path) -> InputError:
        found = self.annotations
        if not self.files[path].sha256:
            return refusal(path, "cannot be read")
        if found and found.edited:
            return refusal(self.annotations_path, EDITED)
        if self.on_receipt(path):
            return refusal(path, OF_ANOTHER)
        return refusal(path, EDITED if found and path.name in found.receipt.sha256 else FOREIGN)


class OutputFolder:
    def __init__(self, run: Run, path: Path, inputs: Iterable[str], names: Collection[str]) -> None:
        """`names` are those of all the run's tables."""
        self.path, self.record, self.ownership = path, Outputs(run.store.db), Ownership(run)
        wanted = (run.settings.output_format, run.settings.rdf, CANDIDATES_FORMAT * run.settings.explain)
        self._formats = [each for each in wanted if each]
        self.extras: dict[str, list[str]] = {}  # By table: the formats that only its outcome calls for.
        self._run, self._names = run, names
        self._inputs = {identity(run.pipeline.get_path(each)) for each in inputs}
        self._seen: dict[Path, File] = {}

    def formats(self, name: str) -> list[str]:
        return [*self._formats, *self.extras.get(name, ())]

    def paths(self, name: str) -> list[Path]:
        """A file for each of the table's formats, and its annotations."""
        suffixes = *self.formats(name), ANNOTATIONS
        if name.casefold() in self._run.pipeline.reserved_names:
            name += "_table"
            while name in self._names:
                name += "_table"
        return [self.path / f"{name}.{suffix}" for suffix in suffixes]

    def check_name(self, name: str) -> None:
        """Raises for what not even `overwrite` allows."""
        if "/" in name or "\0" in name or len(name.encode()) > _LONGEST_NAME_BYTES:
            raise InputError(f"The table name {name!r} cannot be a file name; set {called('table_name')}")
        other, _, suffix = name.casefold().rpartition(".")
        if any(each.casefold() == other and f"{suffix}.csv" in self.formats(each) for each in self._names if other):
            raise InputError(f"The result of {name} would replace the {suffix} of {other}; rename one of them")
        self.spare_inputs(self.paths(name))

    def spare_inputs(self, paths: Iterable[Path]) -> None:
        if taken := [path for path in paths if identity(path) in self._inputs]:
            raise InputError(f"Writing {taken[0]} would replace an input; choose another output folder")

    def file(self, path: Path) -> File:
        """It is read again only if it has changed."""
        with failing_as(OutputError, "read", path):
            try:
                if not (stamp := stamp_of(path)):
                    return File()
                if self._seen.get(path, File()).stamp != stamp:
                    found = parse_annotations(path.read_bytes()) if path.name.endswith(ANNOTATIONS) else None
                    self._seen[path] = File(stamp, sha256_of(path), found)
                return self._seen[path]
            except FileNotFoundError:
                return File()
            except (PermissionError, IsADirectoryError):
                return File(stamp=...)

    def places(self, sources: Mapping[str, str]) -> dict[str, Place]:
        """By table name. The database vouches for files whose annotations are gone, or were never reached."""
        places = {
            name: Place(source, {path: self.file(path) for path in self.paths(name)})
            for name, source in sources.items()
        }
        for place in places.values():
            if place.annotations and place.annotations.receipt.source == place.source:
                place.own.update(filter(place.on_receipt, place.files))
        doubtful = [(each, path) for each in places.values() for path in each.in_the_way]
        known = self.record.known([(place.source, place.files[path].sha256) for place, path in doubtful])
        for place, path in doubtful:
            if (place.source, place.files[path].sha256) in known:
                place.own.add(path)
        return places
