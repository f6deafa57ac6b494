"""One store, over a SQLite file or a MongoDB server alike."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from alligator_tasks.settings import Settings
from alligator_tasks.store.caches import Caches
from alligator_tasks.store.corrections import Corrections
from alligator_tasks.store.database import Database, across_restarts
from alligator_tasks.store.formats import upgrade
from alligator_tasks.store.home import open_sqlite
from alligator_tasks.store.tables import Tables
from alligator_tasks.store.work import Names, Work


class Store:
    def __init__(self, db: Database, settings: Settings) -> None:
        self.db = db
        self.tables = Tables(db)
        self.names = Names(db)
        self.work = Work(db)
        self.corrections = Corrections(db)
        self.caches = Caches(db, settings.cache_ttl, settings.cache_max_bytes, settings.force)


def _open_database(settings: Settings) -> AbstractContextManager[Database]:
    if not settings.mongo_uri:
        return open_sqlite(settings.home_path, settings.db_name)
    from alligator_tasks.store.mongo import open_mongo

    return open_mongo(settings.mongo_uri, settings.db_name)


@contextmanager
def open_store(settings: Settings) -> Iterator[Store]:
    with _open_database(settings) as db:
        across_restarts(lambda: upgrade(db))
        yield Store(db, settings)


def hasten_exit(settings: Settings) -> None:
    """At exit the driver waits for its threads, which sleep half a second at a time. Only for a command's process."""
    if settings.mongo_uri:
        import pymongo.network_layer

        pymongo.common.MIN_HEARTBEAT_INTERVAL = pymongo.network_layer._POLL_TIMEOUT = 0.02
