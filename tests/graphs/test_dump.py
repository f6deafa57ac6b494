"""Indexes from dumps and entity lists."""

import bz2
import gzip
import json
import os
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alligator_tasks.errors import GraphError, InputError
from alligator_tasks.graphs.building.builder import build_index
from alligator_tasks.graphs.building.selection import Selection, SourceOptions, select
from alligator_tasks.graphs.building.sources import read_source
from alligator_tasks.graphs.facts import facts
from alligator_tasks.graphs.index.layout import Record, unpack_card
from alligator_tasks.graphs.index.reader import LocalIndex
from alligator_tasks.graphs.protocol import Search
from alligator_tasks.graphs.wikibase.profile import WIKIDATA_PROFILE
from alligator_tasks.linking.entities import STATEMENT, key_of
from alligator_tasks.settings import Settings
from tests.support.files import ALLIGATOR, read_records, write_rows


def stated(value, rank="normal"):
    if isinstance(value, int):
        value = {"entity-type": "item", "numeric-id": value, "id": f"Q{value}"}
    snak = {"snaktype": value} if value in ("somevalue", "novalue") else {"datavalue": {"value": value}}
    return {"mainsnak": snak, "rank": rank}


def entity(entity_id, labels, sitelinks=0, **claims):
    labels = {"en": labels} if isinstance(labels, str) else labels
    return {
        "id": entity_id,
        "labels": {language: {"language": language, "value": text} for language, text in labels.items()},
        "aliases": [],
        "claims": {prop: each if isinstance(each, list) else [stated(each)] for prop, each in claims.items()},
        "sitelinks": {f"site{number}": {} for number in range(sitelinks)},
    }


def amount(text, unit="1"):
    return {"amount": text, "unit": unit}


ENTITIES = [
    entity(
        "Q1",
        {"en": "Munich", "de": "München", "ru": "Мюнхен", "ja": "ミュンヘン"},
        9,
        P31=11,
        P17=[stated(3), stated(2, "preferred")],
        P1082=[stated(amount("+900000")), stated(amount("+1"), "deprecated"), stated(amount("+1500000"), "preferred")],
        P2046=amount("+310.7", "http://www.wikidata.org/entity/Q20"),
        P571=[
            stated({"time": "+1158-01-01T00:00:00Z", "precision": 9}),
            stated({"time": "-0044-03-15T00:00:00Z", "precision": 11}),
            stated({"time": "+00000001200-06-00T00:00:00Z", "precision": 10}),
            stated({"time": "+1100-00-00T00:00:00Z", "precision": 7}),
        ],
        P625={"latitude": 48.1375, "longitude": -11.575, "precision": None, "altitude": None},
        P6=[stated("somevalue", "preferred"), stated(4)],
        P36="novalue",
        P1448={"text": "Minga", "language": "bar"},
        P5137={"entity-type": "sense", "id": "L1-S1"},
    ),
    entity("Q2", {"en": "Germany", "de": "Deutschland", "ru": "Германия", "ja": "ドイツ"}, 9, P31=13),
    entity("Q3", "Kingdom of Bavaria", P31=13),
    entity("Q4", {"mul": "Dieter Reiter"}, 2),
    entity("Q6", "Tinytown", 1, P31=10),
    entity("Q7", "Unrelated"),
    entity("Q10", "city", P279=12),
    entity("Q11", "big city", P279=10),
    entity("Q12", "settlement", P279=11),
    entity("Q13", "country"),
    entity("Q20", "square kilometre"),
    entity("P17", "country"),
    {"id": "L1", "type": "lexeme", "claims": {}},
]


def dump(entities=ENTITIES):
    return ("[\n" + ",\n".join(map(json.dumps, entities)) + "\n]\n").encode()


@pytest.fixture
def index(tmp_path):
    def build(content=None, *others, **options):
        (tmp_path / "dump.json").write_bytes(dump() if content is None else content)
        build_index([tmp_path / "dump.json", *others], tmp_path / "index", **options)
        return closing(LocalIndex(tmp_path / "index"))

    return build


def found(graph, *names):
    hits = graph.search([Search(name, 5) for name in names])
    return [name for name, each in zip(names, hits, strict=True) if name in [hit.name for hit in each]]


def test_every_kind_of_statement(index):
    with index() as graph:
        values = facts(graph, [1], [-prop for prop in (17, 1082, 2046, 571, 625, 6, 36, 1448, 5137)])
        literals = np.frombuffer(graph.literals([1])[1][0], STATEMENT)
    assert {-prop: each for (_, prop), each in values.items()} == {
        17: ["Germany"],
        1082: ["1500000"],
        2046: ["310.7 square kilometre"],
        571: ["1158", "-0044-03-15", "1200-06"],
        625: ["48.1375, -11.575"],
        6: [],
        1448: ["Minga"],
    }
    # An outdated value still helps to link.
    assert literals["value"][literals["property"] == -1082].tolist() == [1500000, 900000]


UNPARSED = [
    {"value": None, "error": "Malformed input"},
    {"value": "1999-13", "error": "Not a time"},
    {"value": []},
    {"value": 7},
    {"value": {"amount": "many", "unit": "1"}},
    {"value": {"amount": "NaN", "unit": "1"}},
    {"value": {"amount": "+1", "unit": None}},
    {"value": {"latitude": "north", "longitude": 3}},
    {"value": {"latitude": 1, "longitude": 1e300}},
    {"value": {"time": 1999}},
    {"value": {"text": ["a"]}},
    {"value": {"entity-type": "item", "numeric-id": "five"}},
]


def test_an_unparsed_value_is_skipped_and_counted(index, caplog):
    claims = [*({"mainsnak": {"datavalue": each}} for each in UNPARSED), stated("kept")]
    with index(dump([entity("Q1", "Munich", P5=claims)])) as graph:
        assert facts(graph, [1], [-5]) == {(1, -5): ["kept"]}
    assert f"cannot be parsed: {len(UNPARSED)}, such as P5 of Q1" in caplog.text


def test_another_wikibase_names_its_type_and_subclass_properties(index):
    items = [entity("Q1", "Munich", P1=2), entity("Q2", "city", P2=3), entity("Q3", "place"), entity("Q4", "X", P31=3)]
    named = Settings(wikidata_type_property="P1", wikidata_subclass_property="P2")
    with index(dump(items), settings=named, selection=Selection(("Q3",))) as graph:
        assert found(graph, "Munich", "X") == ["Munich"]
        assert (graph.entities([1])[1].types, graph.profile.subclass_of, graph.profile.people) == ((2,), (-2,), ())


def test_an_entity_list_adds_to_a_dump(index, tmp_path):
    own = write_rows(tmp_path / "own.csv", [["id", "label", "motto", "P1082"], ["Q1", "MUC", "Mag dich", "7"]])
    with index(None, own) as graph:
        assert found(graph, "MUC", "Munich") == ["MUC", "Munich"]
        values = facts(graph, [1], [-1082, -1448, key_of("motto")])
    assert sorted(values.values()) == [["1500000"], ["Mag dich"], ["Minga"]]


@pytest.mark.parametrize(
    ("languages", "names"),
    [
        (["en"], ["Munich", "Tinytown"]),
        (["de", "ru"], ["München", "Мюнхен"]),
        (["all"], ["Munich", "München", "Мюнхен", "Tinytown"]),
    ],
)
def test_languages(index, languages, names):
    with index(languages=languages) as graph:
        assert found(graph, "Munich", "München", "Мюнхен", "Tinytown", "Dieter Reiter") == [*names, "Dieter Reiter"]
        assert [graph.entities([key])[key].label for key in (1, 11)] == [names[0], "big city"]


@pytest.mark.parametrize("row", [["Мюнхен", "Германия"], ["ミュンヘン", "ドイツ"], ["München", "Deutschland"]])
def test_tables_in_other_scripts_link(index, link_files, tmp_path, row):
    with index(languages=["all"]) as graph:
        output = link_files(write_rows(tmp_path / "t.csv", [["a", "b"], row]), graph=graph.location)
    assert [(each["a_id"], each["b_id"]) for each in read_records(output / "t.csv")] == [("Q1", "Q2")]


@pytest.mark.parametrize(
    ("selection", "names"),
    [
        (Selection(("Q10",)), ["Munich", "Tinytown"]),
        (Selection((), 2), ["Munich", "Germany"]),
        (Selection(("Q12",), 2), ["Munich"]),
    ],
)
def test_filters_keep_the_labels_and_classes_that_the_chosen_refer_to(index, selection, names):
    with index(selection=selection) as graph:
        assert found(graph, "Munich", "Germany", "Tinytown", "city", "Unrelated") == names
        assert set(graph.entities([2, 7, 10, 11, 12, 20, -17])) == {2, 10, 11, 12, 20, -17}
        assert facts(graph, [11], [-279]) == {(11, -279): ["city"]}


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(1, 8), st.integers(1, 8)), min_size=8, max_size=8), st.permutations(range(8)))
def test_the_type_filter_follows_subclasses_in_any_order(tmp_path_factory, links, order):
    items = [entity(f"Q{n}", "x", P31=kind, P279=parent) for n, (kind, parent) in enumerate(links, 1)]
    (path := tmp_path_factory.getbasetemp() / "dump.json").write_bytes(dump([items[at] for at in order]))
    below = {links[0][0]}
    for _ in links:
        below |= {n for n, (_, parent) in enumerate(links, 1) if parent in below}
    journal = read_source(
        path, 0, tmp_path_factory.mktemp("scratch"), SourceOptions(), Settings(), lambda what, count: None
    )
    batches = [[record] for records in journal.pieces(list[Record]) for record in records]
    selected = select(lambda: iter(batches), Selection((f"Q{links[0][0]}",)), WIKIDATA_PROFILE)
    kept = [each for records in selected for each in records]
    assert len({each[0] for each in kept}) == len(kept)
    assert {each[0] for each in kept if unpack_card(each[1]).searchable} == {
        n for n, (kind, _) in enumerate(links, 1) if kind in below
    }


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (dump()[:-2], {}, "truncated"),
        (dump()[:-30], {}, "truncated"),
        (gzip.compress(dump())[:-20], {}, "truncated"),
        (bz2.compress(dump())[:-20], {}, "truncated"),
        (b"<html>", {}, "cannot be read as a Wikidata JSON dump"),
        (b"", {}, "empty"),
        (dump(), {"selection": Selection(("Q99",))}, "passes the filters"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failed_build_leaves_no_index_or_the_earlier_one(index, tmp_path, content, options, message):
    with pytest.raises(InputError, match=message):
        index(content, **options)
    with pytest.raises(GraphError, match="not a graph index"):
        LocalIndex(tmp_path / "index")
    with index() as good, pytest.raises(InputError):
        index(content, **options)
    with closing(LocalIndex(tmp_path / "index")) as graph:
        assert graph.identity == good.identity


def test_a_build_that_fails_validation_is_not_swapped_in(index, tmp_path):
    def refuse(folder):
        with closing(LocalIndex(folder)) as graph:
            raise InputError(f"only {graph.manifest.entities}")

    with index() as good, pytest.raises(InputError, match="only 2"):
        index(dump(ENTITIES[:2]), validate=refuse)
    with closing(LocalIndex(tmp_path / "index")) as graph:
        assert graph.identity == good.identity


def test_a_pipe_and_a_build_killed_before_it(index, tmp_path):
    command = [ALLIGATOR, "index", "-", "--output", tmp_path / "piped", "--types", "Q10"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as killed:
        killed.stdin.write(dump(ENTITIES * 4000)[:-2])
        killed.stdin.flush()
        workers = psutil.Process(killed.pid).children()
        killed.kill()
    with pytest.raises(GraphError):
        LocalIndex(tmp_path / "piped")
    assert workers
    # It waits for the lock, which the workers hold while they live.
    subprocess.run(command, input=bz2.compress(dump()), check=True, timeout=60, stdout=subprocess.DEVNULL)
    with index(selection=Selection(("Q10",))) as graph, closing(LocalIndex(tmp_path / "piped")) as piped:
        assert piped.identity == graph.identity


def test_recorded_dump_lines(index):
    if "TEST_DATA" not in os.environ:
        pytest.skip("TEST_DATA is not set")
    content = next((Path(os.environ["TEST_DATA"]) / "recorded" / "wikidata-dump").iterdir()).read_bytes()
    lines = [line.rstrip(b",") for line in bz2.decompress(content).splitlines()]
    items = [json.loads(line) for line in lines if len(line) > 1]
    with index(content, languages=["all"]) as graph:
        assert graph.manifest.entities == len(items) == 100
        for item in items:
            key = key_of(item["id"])
            labels = [each["value"] for each in item["labels"].values() if any(map(str.isalnum, each["value"]))]
            for hits in graph.search([Search(label, 100) for label in labels]):
                assert key in [hit.key for hit in hits]
            snaks = [
                each["mainsnak"] for many in item["claims"].values() for each in many if each["rank"] != "deprecated"
            ]
            values = [snak["datavalue"] for snak in snaks if snak["snaktype"] == "value"]
            expected = sum(each["type"] != "time" or each["value"]["precision"] >= 9 for each in values)
            assert len(graph.objects([key])[key][0] + graph.literals([key])[key][0]) == expected * STATEMENT.itemsize
