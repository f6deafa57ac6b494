from contextlib import ExitStack, closing

import pytest

from tests.support.linker import Linker, index_of
from tests.support.world import WORLD


@pytest.fixture(scope="session")
def world_index(tmp_path_factory):
    return WORLD.index(tmp_path_factory.mktemp("world"))


@pytest.fixture(scope="session")
def world(world_index):
    """Links a table to the made-up world."""
    with closing(Linker(world_index)) as linker:
        yield linker


@pytest.fixture
def against(tmp_path_factory):
    """Makes a linker for some entity lists."""
    with ExitStack() as exits:
        yield lambda *lists: exits.enter_context(closing(Linker(index_of(tmp_path_factory.mktemp("list"), *lists))))
