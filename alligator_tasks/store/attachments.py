"""Values of any size that lie beside a version's slices, and are deleted with them."""

import hashlib

from alligator_tasks.errors import ReplacedError
from alligator_tasks.store.database import Database
from alligator_tasks.store.packing import pieces_of


class Attachments:
    def __init__(self, db: Database) -> None:
        self._slices = db.input_data

    def put(self, version: str, name: str, packed: bytes) -> None:
        """The pieces are named by the whole's digest, and the list of them comes last, so no reader mixes two."""
        whole = hashlib.sha256(packed).hexdigest()[:16]
        pieces = {f"{version}:{name}:{whole}:{at}": piece for at, piece in enumerate(pieces_of(packed))}
        self._slices.add({"_id": key, "table": version, "value": piece} for key, piece in pieces.items())
        self._slices.add([{"_id": f"{version}:{name}", "table": version, "pieces": list(pieces)}])

    def has(self, version: str, name: str) -> bool:
        return self._slices.get(f"{version}:{name}") is not None

    def get(self, version: str, name: str) -> bytes:
        head = self._slices.get(f"{version}:{name}")
        pieces = [self._slices.get(key) for key in head["pieces"]] if head else [None]
        if not all(pieces):
            raise ReplacedError
        return b"".join(piece["value"] for piece in pieces if piece)
