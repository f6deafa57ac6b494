"""Gives an index of format 1 its finder. Nothing that it has is changed, so the release that made it still opens it."""

import logging
import os
import sqlite3
import tempfile
from pathlib import Path

from alligator_tasks.errors import GraphError
from alligator_tasks.graphs.building.entity_list import is_list
from alligator_tasks.graphs.building.finder import build_finder
from alligator_tasks.graphs.building.list_profile import infer_profile
from alligator_tasks.graphs.index.finder_layout import FINDER
from alligator_tasks.graphs.index.layout import Manifest, unpack_card
from alligator_tasks.linking.profile import Profile
from alligator_tasks.linking.records import statements

log = logging.getLogger(__name__)


def _taken_for_properties(db: sqlite3.Connection, profile: Profile) -> frozenset[int]:
    """Format 1 hid every row of a list whose id looks like a property's. These are used as none."""
    hidden = {
        key
        for key, card in db.execute("select key, card from entities where key < 0")
        if (own := unpack_card(card)).names != [own.id]
    }
    # A list's types are stated with this key, whatever else has it for an id.
    ordinary = set() if profile.wikibase_ids else hidden & {profile.instance_of}
    rows = db.execute("select objects, literals from entities")
    while hidden and (chunk := rows.fetchmany(10_000)):
        hidden -= set(statements([blob for row in chunk for blob in row]).values["property"].tolist())
    return frozenset(hidden | ordinary)


def upgraded(db: sqlite3.Connection, manifest: Manifest, build: Path, spare: Path | None) -> Path:
    """The finder's folder. Several commands may make it at once: the first to finish wins."""
    home = build if spare is None or os.access(build, os.W_OK) else spare / manifest.identity
    if (finder := home / FINDER).exists():
        return finder
    log.info("Adding to the index in %s what this release searches by; that is done once", build.parent)
    lists = [is_list(Path(name)) for name in manifest.sources]
    try:
        home.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".finder-", dir=home) as scratch:
            profile = infer_profile(db, lists)
            also_found = _taken_for_properties(db, profile) if all(lists) else frozenset()
            build_finder(db, Path(scratch) / FINDER, profile, Path(scratch), also_found=also_found)
            (Path(scratch) / FINDER).rename(finder)
    except OSError as error:
        if not finder.exists():
            raise GraphError(f"The index in {build.parent} has format 1, and cannot be upgraded: {error}") from None
    return finder
