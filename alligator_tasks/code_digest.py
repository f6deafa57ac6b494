"""A checksum of the code that decides links, so that an edit to it never returns a stored result."""

import functools
import hashlib
from pathlib import Path

_PACKAGE = Path(__file__).parent
_DECIDING = ("graphs", "linking", "ranking", "retrieval", "steps")


@functools.cache
def code_digest(package: Path = _PACKAGE) -> str:
    digest = hashlib.sha256()
    for path in sorted(path for folder in _DECIDING for path in (package / folder).rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
