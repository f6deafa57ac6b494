"""An index that release 0.1.0 built gets what it lacks from its own content."""

import os
from contextlib import closing

import pytest

from alligator_tasks.graphs.index.layout import FINDER
from tests.graphs.test_entity_lists import found, values
from tests.support.linker import Linker
from tests.support.released import unpack


@pytest.fixture
def index(tmp_path):
    return unpack(tmp_path) / "list-index"


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_it_is_found_by_name_and_identifier_and_keeps_every_file(index):
    before = files(index)
    with closing(Linker(index)) as linker:
        assert linker("Product\nAnvil Mark Two\nSkylark Boster").ids("Product") == ["P1001", "P1002"]
        result = linker("Maker,Founded\nHarbour Glassworks,1987\nQuillfeather Press,2001")
    assert result.ids("Maker") == ["c4", "17"]
    assert before.items() < files(index).items()


def test_a_number_that_it_took_for_a_link_comes_back_as_a_number(index):
    assert values(index, "17", "staff", "parent") == ["17", "Northwind Forge"]


def test_a_read_only_index_is_upgraded_elsewhere_and_only_once(index, tmp_path, monkeypatch, caplog):
    before, spare = files(index), tmp_path / "spare"
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # Permissions do not bind the superuser.
    caplog.set_level("INFO", "alligator_tasks")
    assert [found(index, "Anvil Mark Two", spare) for _ in range(2)] == [["P1001"]] * 2
    assert files(index) == before
    assert len(list(spare.glob(f"*/{FINDER}"))) == caplog.text.count("that is done once") == 1
