"""One store, over a real MongoDB or the embedded server alike."""

from collections.abc import Iterator
from contextlib import contextmanager

from pymongo.database import Database

from alligator_tasks.settings import Settings
from alligator_tasks.store.caches import Caches
from alligator_tasks.store.corrections import Corrections
from alligator_tasks.store.database import Document, open_database
from alligator_tasks.store.tables import Tables
from alligator_tasks.store.work import Work


class Store:
    def __init__(self, db: Database[Document], settings: Settings) -> None:
        self.db = db
        self.tables = Tables(db)
        self.work = Work(db)
        self.corrections = Corrections(db)
        self.caches = Caches(db, settings.cache_ttl, settings.cache_max_bytes)


@contextmanager
def open_store(settings: Settings) -> Iterator[Store]:
    """Inside the block, a failure of the database is raised as StoreError."""
    with open_database(settings) as db:
        yield Store(db, settings)
