"""The two databases on which the store's promises are tested."""

import os
import uuid

import pytest

STORES = ["sqlite", "mongodb"]


def store_environment(store):
    """For an empty database. The MongoDB is the real one that `scripts/mongod.sh` provides."""
    if store == "sqlite":
        return {}
    if not (uri := os.environ.get("TEST_MONGO_URI")):
        pytest.skip("TEST_MONGO_URI is not set")
    return {"ALLIGATOR_MONGO_URI": uri, "ALLIGATOR_DB_NAME": f"test_{uuid.uuid4().hex}"}
