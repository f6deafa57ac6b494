"""A build that is interrupted goes on, and ends as an unbroken one does."""

import bz2
import gzip
import lzma
import multiprocessing
import os
import signal
from pathlib import Path

import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from alligator_tasks.errors import InputError
from alligator_tasks.graphs.building import builder, finder, source_file, sources
from alligator_tasks.graphs.building.builder import build_index
from alligator_tasks.graphs.building.journal import Journal, Note, packed
from alligator_tasks.graphs.building.selection import Selection
from alligator_tasks.graphs.index import postings
from tests.graphs import test_dump
from tests.graphs.test_dump import entity

ITEMS = [entity(f"Q{n * 37 % 211}", f"Thing {n}", n % 3, P31=n % 5 + 1, P1=f"code {n}") for n in range(1, 201)]
DUMP = test_dump.dump(ITEMS)


def in_members(pack):
    """As Wikidata's own dump is packed, though here a member may end within a line."""
    return lambda data: b"".join(pack(data[at : at + 5000]) for at in range(0, len(data), 5000))


PACKINGS = {
    "plain": bytes,
    "with a byte order mark": lambda data: b"\xef\xbb\xbf" + data,
    "gzip": gzip.compress,
    "gzip members": in_members(gzip.compress),
    "bzip2 members": in_members(bz2.compress),
    "xz": lzma.compress,
    "zstd members": in_members(zstandard.compress),
}


@pytest.fixture(autouse=True)
def _small_steps(monkeypatch):
    monkeypatch.setattr(source_file, "BLOCK_BYTES", 4000)
    monkeypatch.setattr(finder, "_CHUNK", 20)
    monkeypatch.setattr(finder, "_SAVED_EVERY", -1)
    monkeypatch.setattr(postings, "_BUFFERED", 100)
    # In this process, so that the work can be counted.
    monkeypatch.setattr(source_file, "streamed_map", map)
    monkeypatch.setattr(finder, "streamed_map", map)


def calls(monkeypatch, owner, name):
    made, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args, **named: (made.append(args), original(*args, **named))[1])
    return made


def killed(build, owner, name, call):
    """Runs `build` in a process that gets SIGKILL as it is about to make that call."""

    def run():
        made, original = [], getattr(owner, name)

        def deadly(*args, **named):
            made.append(None)
            if len(made) == call:
                os.kill(os.getpid(), signal.SIGKILL)
            return original(*args, **named)

        setattr(owner, name, deadly)
        build()

    (process := multiprocessing.get_context("fork").Process(target=run)).start()
    process.join()
    assert process.exitcode == -signal.SIGKILL


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("selection", [None, Selection(("Q2", "Q3"), 1)], ids=["whole", "filtered"])
@pytest.mark.parametrize(
    ("owner", "name", "call", "parses", "stores"),
    [
        (Journal, "add", 6, True, True),
        (builder, "store", 3, False, True),
        (postings.PostingsWriter, "add", 5, False, False),
        (postings.PostingsWriter, "save", 5, False, False),
        (postings.PostingsWriter, "finish", 2, False, False),
        (builder, "_write_manifest", 1, False, False),
        (builder, "_write_manifest", 2, False, True),
    ],
)
def test_a_build_killed_at_any_stage(tmp_path, monkeypatch, selection, owner, name, call, parses, stores):
    (path := tmp_path / "dump.json").write_bytes(DUMP)
    killed(lambda: build_index([path], tmp_path / "broken", selection=selection), owner, name, call)
    work = [calls(monkeypatch, *each) for each in ((sources, "_parse"), (builder, "store"), (finder, "_chunk"))]
    build_index([path], tmp_path / "broken", selection=selection)
    parsed, stored, chunks = map(len, work)
    build_index([path], tmp_path / "unbroken", selection=selection)
    assert files(tmp_path / "broken") == files(tmp_path / "unbroken")
    assert (parsed > 0, stored > 0) == (parses, stores)
    assert parsed < len(work[0]) - parsed
    assert stores or chunks < len(work[2]) - chunks


@pytest.mark.parametrize("packing", PACKINGS)
def test_reading_goes_on_where_it_ended(tmp_path, monkeypatch, packing):
    (path := tmp_path / "dump").write_bytes(PACKINGS[packing](DUMP))
    killed(lambda: build_index([path], tmp_path / "broken"), Journal, "add", 10)
    parsed, jumps = calls(monkeypatch, sources, "_parse"), calls(monkeypatch, source_file.SourceFile, "_go_to")
    resumed = build_index([path], tmp_path / "broken")
    rest = b"".join(lines for _, lines in parsed)
    assert DUMP.endswith(rest) and len(rest) < len(DUMP) - 8 * 4000
    ((_, (_, unpacked_again)),) = jumps
    assert unpacked_again < 5000 or packing in ("gzip", "xz")
    path.write_bytes(DUMP)
    assert resumed == build_index([path], tmp_path / "unbroken")


@pytest.mark.parametrize("packing", PACKINGS)
def test_a_download_that_broke_off_is_refused_each_time_until_it_is_whole(tmp_path, packing):
    whole = PACKINGS[packing](DUMP)
    (path := tmp_path / "dump").write_bytes(whole[:-3])
    for _ in range(2):
        with pytest.raises(InputError, match="truncated"):
            build_index([path], tmp_path / "index")
    path.write_bytes(whole)
    assert build_index([path], tmp_path / "index").entities == len(ITEMS)


@pytest.mark.parametrize("stage", [(Journal, "add", 10), (postings.PostingsWriter, "finish", 2)])
@pytest.mark.parametrize(
    ("content", "options"),
    [
        (DUMP.replace(b"Thing 60", b"Other 60"), {}),
        (test_dump.dump(ITEMS[:30]), {}),
        (DUMP, {"languages": ["de", "en"]}),
        (DUMP, {"selection": Selection((), 2)}),
    ],
    ids=["changed", "shorter", "languages", "filter"],
)
def test_work_on_another_source_or_with_other_options_is_not_used(tmp_path, stage, content, options):
    (path := tmp_path / "dump.json").write_bytes(DUMP)
    killed(lambda: build_index([path], tmp_path / "broken"), *stage)
    path.write_bytes(content)
    for name in ("broken", "unbroken"):
        build_index([path], tmp_path / name, **options)
    assert files(tmp_path / "broken") == files(tmp_path / "unbroken")


def test_a_pipe_is_read_again_but_not_parsed_again(tmp_path, monkeypatch):
    def build(content):
        reading, writing = os.pipe()
        os.write(writing, gzip.compress(content))
        os.close(writing)
        with os.fdopen(reading):
            return build_index([Path(f"/dev/fd/{reading}")], tmp_path / "index")

    with pytest.raises(InputError, match="truncated"):
        build(DUMP[:-300])
    parsed = calls(monkeypatch, sources, "_parse")
    assert (build(DUMP).entities, len(parsed)) == (len(ITEMS), 1)


@settings(max_examples=40)
@given(st.lists(st.binary(max_size=9), max_size=5), st.integers(0, 300), st.binary(max_size=40))
def test_a_torn_journal_keeps_its_whole_pieces(tmp_path_factory, pieces, size, rubbish):
    journal, ends = Journal(tmp_path_factory.mktemp("journal") / "j"), []
    for piece in pieces:
        journal.add(Note(1), packed(piece))
        ends.append(journal.path.stat().st_size)
    written = journal.path.read_bytes()
    journal.path.write_bytes(torn := written[:size] + rubbish)
    (opened := Journal(journal.path)).add(Note(1), packed(b"more"))
    whole = [piece for piece, end in zip(pieces, ends, strict=True) if torn[:end] == written[:end]]
    assert list(Journal(journal.path).pieces(bytes)) == [*whole, b"more"]
    assert opened.count == len(whole) + 1
