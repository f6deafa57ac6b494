from contextlib import closing

import pyoxigraph
import pytest
from aiohttp import web
from hypothesis import example, given
from hypothesis import strategies as st

from alligator_tasks.errors import GraphUnavailableError
from alligator_tasks.graphs.sparql import BatchSize, Endpoint, TooMuchError, literal
from alligator_tasks.settings import load_settings
from tests.support.engine_habits import TIME_OUTS
from tests.support.sparql_server import SparqlServer, loaded, oxigraph, virtuoso

ALL = "SELECT ?o WHERE { ?s <urn:p> ?o }"
AWKWARD = ['a" } ?s ?p ?o #', "back\\", "\\u0022 } #", "\\U00000022", "two\nlines\r", "l’Estampe 東京"]


@given(st.text(st.characters(exclude_categories=["Cs"])) | st.text('\\uU"0 2}'))
@example(AWKWARD[2])
def test_any_text_stays_one_literal(text):
    (row,) = pyoxigraph.Store().query(f"SELECT ?x WHERE {{ VALUES ?x {{ {literal(text, 'en')} }} }}")
    assert row["x"] == pyoxigraph.Literal(text, language="en")


@given(st.integers(1, 1999))
def test_a_batch_size_stays_near_what_the_service_bears_and_seldom_tries_more(borne):
    size, failures, done = BatchSize(2000, 2000), 0, 0
    for _ in range(500):
        if size.now > borne:
            failures += 1
            size.failed(size.now)
        else:
            done += size.now
            size.answered(size.now)
    assert failures <= 10 and done > 500 * borne / 5


def test_a_small_batch_that_fails_once_after_a_large_one_changes_nothing():
    (size := BatchSize(2000, 2000)).answered(1500)
    size.failed(40)
    assert size.now == 2000
    size.failed(40)
    assert size.now == 10


def test_a_batch_size_recovers_once_the_service_does():
    (size := BatchSize(2000, 2000)).failed(2)
    for _ in range(30):
        size.answered(size.now)
    assert size.now == 2000


@pytest.fixture
def triples(tmp_path):
    (path := tmp_path / "t.nt").write_text("".join(f'<urn:s{n}> <urn:p> "{n}" .\n' for n in range(30)))
    return path


@pytest.mark.parametrize(
    ("reply", "error"),
    [
        (lambda whole: web.Response(body=whole[:-3]), TooMuchError),
        *((each, TooMuchError) for each in TIME_OUTS.values()),
        (lambda whole: web.Response(status=429, text="Too many requests"), GraphUnavailableError),
        (lambda whole: web.Response(text="<html>"), GraphUnavailableError),
    ],
)
def test_part_of_an_answer_never_passes_for_the_whole(triples, reply, error):
    with (
        closing(SparqlServer(oxigraph(loaded(triples)))) as server,
        closing(Endpoint(server.url, load_settings())) as ours,
    ):
        assert len(ours.select(ALL)) == 30
        server.fault = lambda query: reply(server.engine(query).body)
        with pytest.raises(error):
            ours.select(ALL)


@pytest.mark.slow
def test_virtuoso_takes_our_literals_and_its_row_limit_is_noticed(triples, tmp_path):
    with virtuoso(tmp_path / "v", [triples], most_rows=20) as url, closing(Endpoint(url, load_settings())) as ours:
        rows = ours.select(f"SELECT ?x WHERE {{ VALUES ?x {{ {' '.join(map(literal, AWKWARD))} }} }}")
        assert sorted(row["x"].value for row in rows) == sorted(AWKWARD)
        assert len(ours.select(f"{ALL} LIMIT 19")) == 19
        with pytest.raises(TooMuchError):
            ours.select(ALL)
