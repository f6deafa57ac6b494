"""Indexes from RDF files."""

import bz2
import gzip
import json
import lzma
import os
import subprocess
from contextlib import closing
from pathlib import Path

import pyoxigraph
import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st
from pyoxigraph import RdfFormat

from alligator_tasks.errors import InputError, SettingsError
from alligator_tasks.graphs.building import source_file
from alligator_tasks.graphs.building.builder import build_index
from alligator_tasks.graphs.building.rdf import files
from alligator_tasks.graphs.building.selection import Selection
from alligator_tasks.graphs.facts import facts
from alligator_tasks.graphs.index.reader import LocalIndex
from alligator_tasks.linking.entities import key_of
from alligator_tasks.output.formats.rdf import _may_be_instance
from alligator_tasks.settings import Settings
from tests.graphs.test_dump import dump
from tests.support import wikibase_rdf
from tests.support.files import ALLIGATOR, read_records, write_rows
from tests.support.rdf_graphs import (
    EX,
    FIRM,
    PREFIXES,
    SCHEMA,
    THESAURUS,
    contents,
    entity_in,
    facts_in,
    ids_found,
    turtle,
)

ADA = "tag:acme.example,2020:ada"
QUADS = list(pyoxigraph.parse(PREFIXES + THESAURUS + FIRM, RdfFormat.TURTLE))
LINES = pyoxigraph.serialize(QUADS, format=RdfFormat.N_TRIPLES).splitlines(keepends=True)


@pytest.fixture
def index(tmp_path):
    def build(*graphs, **options):
        build_index([turtle(tmp_path / "graph.ttl", *graphs)], tmp_path / "index", **options)
        return tmp_path / "index"

    return build


@pytest.fixture(scope="module")
def identity(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rdf")
    return build_index([turtle(folder / "graph.ttl", THESAURUS, FIRM)], folder / "index").identity


def test_a_thesaurus(index, caplog):
    built = index(THESAURUS)
    assert [ids_found(built, name) for name in ("maize", "corn", "maiz")] == [[EX + "maize"]] * 3
    assert [ids_found(built, name) for name in ("wheat", "Mais", "Roggen", "Crops")] == [[EX + "wheat"], [], [], []]
    assert entity_in(built, EX + "maize").description == "A tall grass"
    assert facts_in(built, EX + "cereals")["broader"] == ["plants"]
    assert facts_in(built, EX + "maize")["exact match"] == ["http://other.example/c_12332"]
    assert "name in en: 1; they have names in de" in caplog.text


@pytest.mark.parametrize(("languages", "label"), [(["de", "en"], "Mais"), (["en", "de"], "maize"), (["all"], "maize")])
def test_the_first_language_gives_the_label(index, languages, label):
    built = index(THESAURUS, languages=languages)
    assert (entity_in(built, EX + "maize").label, ids_found(built, "Roggen")) == (label, [EX + "rye"])


def test_schema_org_with_its_parts(index):
    built = index(FIRM)
    assert (ids_found(built, "Ada Byron"), ids_found(built, "Head office")) == ([ADA], [])
    assert facts_in(built, ADA)["identifier"] == ["E-1001"]
    assert facts_in(built, EX + "rockets")["address locality"] == ["York"]
    assert facts_in(built, EX + "anvils") == {
        "type": ["Organization"],
        "address locality": ["Leeds"],
        "founder": ["W. Coyote"],
        "latitude": ["53.8"],
        "longitude": ["-1.55"],
        "url": ["https://anvils.example/"],
    }
    with closing(LocalIndex(built)) as graph:
        assert (graph.profile.people, graph.profile.latitude) == (
            (key_of(SCHEMA + "Person"),),
            key_of(SCHEMA + "latitude"),
        )


OWN = """
:Bank rdfs:subClassOf :Company, [ a owl:Restriction; owl:onProperty :licence ] .
:Company a owl:Class; rdfs:label "firm"; rdfs:subClassOf :Agent .
:called rdfs:subPropertyOf rdfs:label . :variantName rdfs:subPropertyOf rdfs:label . :seat rdfs:label "head office" .
:a a :Company; :companyName "Acme"; :contactName "Bob"; :seat :d; :share "1.234"^^xsd:decimal; :since "soon"^^xsd:date;
    :at [ geo:asWKT "POINT(-1.55 53.8)"^^geo:wktLiteral ] .
:b a :Bank, owl:NamedIndividual; :variantName "BB"; :called "Big Bank"; :title "Plc"; rdfs:comment "lends" .
:order a :Order; :companyName "Acme"; :bezeichnung "Order 7" .
:d :title "Leeds" .
"""


def test_a_vocabulary_of_ones_own(index, caplog):
    built = index(OWN)
    found = [ids_found(built, name) for name in ("Acme", "Bob", "BB", "Plc", "Leeds", "head office")]
    assert found == [[EX + "a"], [], [EX + "b"], [], [EX + "d"], []]
    bank = entity_in(built, EX + "b")
    assert (bank.label, bank.description, bank.types) == ("Big Bank", "lends", (key_of(EX + "Bank"),))
    assert facts_in(built, EX + "a") == {
        "type": ["firm"],
        "contact name": ["Bob"],
        "head office": ["Leeds"],
        "share": ["1.234"],
        "since": ["soon"],
        "at": ["53.8, -1.55"],
    }
    assert "want of any name: 1; if a property of your own holds the names" in caplog.text
    assert ids_found(index(OWN, label_properties=["bezeichnung"]), "Order 7") == [EX + "order"]
    with pytest.raises(SettingsError, match='No triple has the property "nom"'):
        index(OWN, label_properties=["nom"])


def test_a_geometry_is_a_part_but_a_place_with_a_point_is_not(index):
    point = 'geo:asWKT "POINT(-1.55 53.8)"^^geo:wktLiteral'
    built = index(f':a rdfs:label "A"; geo:hasGeometry :g . :g {point} . :b rdfs:label "B"; {point} .')
    assert [list(facts_in(built, EX + each).values()) for each in "ab"] == [[["53.8, -1.55"]]] * 2
    assert (ids_found(built, "B"), entity_in(built, EX + "g")) == ([EX + "b"], None)


def test_wikidatas_entities_in_other_vocabularies(index):
    """As in our own RDF output."""
    built = index(
        "@prefix wd: <http://www.wikidata.org/entity/> . @prefix wdt: <http://www.wikidata.org/prop/direct/> .",
        'wd:Q1 rdfs:label "Titanic"; a wd:Q2; wdt:P577 "1997"^^xsd:gYear; :shelf "B7"; s:version 7 .',
        'wd:P577 rdfs:label "date" .',
    )
    assert (entity_in(built, "Q1").types, facts_in(built, "Q1")) == ((2,), {"date": ["1997"], "shelf": ["B7"]})


def test_types_by_their_iris_choose_entities(index):
    built = index(OWN, THESAURUS, "<> a owl:Ontology .", selection=Selection((EX + "Agent", EX + "fruit")))
    assert [ids_found(built, name) for name in ("Big Bank", "Leeds", "orange")] == [
        [EX + "b"],
        [],
        [EX + "orange-fruit"],
    ]
    assert facts_in(built, EX + "a")["head office"] == ["Leeds"]


@settings(max_examples=8)
@given(st.permutations(LINES + LINES[:20]))
def test_the_order_of_the_triples_changes_nothing(tmp_path_factory, identity, lines):
    (path := tmp_path_factory.mktemp("order") / "graph.nt").write_bytes(b"".join(lines))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(source_file, "BLOCK_BYTES", 500)
        patch.setattr(source_file, "streamed_map", map)
        assert build_index([path], path.parent / "index").identity == identity


@pytest.mark.parametrize(
    ("name", "kind", "pack"),
    [
        ("g.nt.gz", RdfFormat.N_TRIPLES, gzip.compress),
        ("g.ttl.bz2", RdfFormat.TURTLE, bz2.compress),
        ("g.nq.zst", RdfFormat.N_QUADS, zstandard.compress),
        ("G.TRIG.xz", RdfFormat.TRIG, lzma.compress),
        ("g.owl", RdfFormat.RDF_XML, bytes),
        ("g.jsonld", RdfFormat.JSON_LD, bytes),
        ("download", RdfFormat.N_TRIPLES, gzip.compress),
        ("download", RdfFormat.TURTLE, lambda text: b"BASE <urn:x>\n" + text),
        ("g.ttl", RdfFormat.TURTLE, lambda text: b"\xef\xbb\xbf" + text),
    ],
)
def test_every_format_gives_the_same_index(tmp_path, monkeypatch, identity, name, kind, pack):
    monkeypatch.setattr(files, "_PIECE", 7)
    (tmp_path / name).write_bytes(pack(pyoxigraph.serialize(QUADS, format=kind)))
    assert build_index([tmp_path / name], tmp_path / "index").identity == identity


def test_files_are_one_graph_but_their_blank_nodes_are_their_own(tmp_path):
    one = turtle(tmp_path / "one.ttl", ':a rdfs:label "A"; :knows :b; :address _:x . _:x :town "Leeds" .')
    two = turtle(tmp_path / "two.ttl", ':b rdfs:label "B"; :address _:x . _:x :town "York" . :a :age 7 .')
    build_index([one, two], tmp_path / "index")
    assert facts_in(tmp_path / "index", EX + "a") == {"knows": ["B"], "town": ["Leeds"], "age": ["7"]}


def test_rdf_beside_a_dump_and_a_list(tmp_path):
    (tmp_path / "dump.json").write_bytes(dump())
    own = turtle(tmp_path / "own.ttl", ':a a :Shop; rdfs:label "A"; :in <http://www.wikidata.org/entity/Q1> .')
    listed = write_rows(tmp_path / "more.csv", [["id", "label", "floors"], [EX + "a", "A", "3"]])
    build_index([own, tmp_path / "dump.json", listed], tmp_path / "index")
    assert facts_in(tmp_path / "index", EX + "a") == {"in": ["Munich"], "floors": ["3"]}
    assert entity_in(tmp_path / "index", EX + "a").types == (key_of(EX + "Shop"),)
    assert ids_found(tmp_path / "index", "Munich") == ["Q1"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.nt", b"".join(LINES[:30]) + b"<urn:a> <urn:b> oops .\n", "g.nt cannot be read as N-Triples: in line 31"),
        ("g.nt", b"".join(LINES)[:-9], f"in line {len(LINES)}"),
        ("g.nt.gz", gzip.compress(b"".join(LINES))[:-9], "truncated"),
        ("g.ttl.gz", gzip.compress((PREFIXES + THESAURUS * 200).encode())[:-9], "truncated"),
        ("g.ttl", (PREFIXES + THESAURUS)[:-9].encode(), "g.ttl cannot be read as Turtle"),
        ("g.ttl", b"\n\n:a :b :c .", "line 3"),
        ("g.rdf", pyoxigraph.serialize(QUADS, format=RdfFormat.RDF_XML).rpartition(b"</rdf:RDF")[0], "truncated"),
        ("g.nt", b'<urn:a> <urn:b> "\xff" .\n', "in line 1"),
        ("g.jsonld", b'{"@context": "urn:context", "@id": "urn:a"}', "put the context itself into the file"),
        ("g.nt", b"", "no entity with an IRI and a name"),
        ("g.nt", b'<urn:a> <urn:name> "Ada"@fr .\n', "they have names in fr, which --languages can add"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_file_is_refused(tmp_path, monkeypatch, name, content, message):
    monkeypatch.setattr(source_file, "BLOCK_BYTES", 1000)
    (tmp_path / name).write_bytes(content)
    for _ in range(2):  # The second time, it resumes.
        with pytest.raises(InputError, match=message):
            build_index([tmp_path / name], tmp_path / "index")


def test_a_table_is_linked_to_a_thesaurus_from_a_pipe(tmp_path, link_files):
    content = gzip.compress((PREFIXES + THESAURUS).encode())
    subprocess.run([ALLIGATOR, "index", "-", "--output", tmp_path / "index"], input=content, check=True)
    table = write_rows(tmp_path / "t.csv", [["Crop"], ["corn"], ["Wheat"], ["orange"]])
    codes = write_rows(tmp_path / "codes.csv", [["Code"], ["C-111"], ["F-202"]])
    wanted = {"add_columns": {"Crop": ["broader", "skos:notation"]}, "column_types": {"Crop": "plants"}}
    output = link_files(table, graph=tmp_path / "index", **wanted)
    assert [(row["Crop_id"], row["Crop_broader"], row["Crop_notation"]) for row in read_records(output / "t.csv")] == [
        (EX + "maize", "cereals", "C-112"),
        (EX + "wheat", "cereals", "C-111"),
        (EX + "orange-fruit", "fruit", "F-201"),
    ]
    output = link_files(codes, graph=tmp_path / "index")
    assert [row["Code_id"] for row in read_records(output / "codes.csv")] == [EX + "wheat", EX + "äpfel"]


@pytest.mark.parametrize("above", ["skos:broader", "rdfs:subClassOf"])
def test_what_lies_above_is_a_columns_type_but_has_no_instances(index, tmp_path, link_files, above):
    names = ["maize", "wheat", "barley", "millet"]
    built = index(':cereals rdfs:label "cereals" .', *(f':{n} rdfs:label "{n}"; {above} :cereals .' for n in names))
    table = write_rows(tmp_path / "t.csv", [["Cereal"], *zip(names)])
    output = link_files(table, graph=built, column_types={"Cereal": "cereals"})
    assert [row["Cereal_id"] for row in read_records(output / "t.csv")] == [EX + name for name in names]
    assert not _may_be_instance(entity_in(built, EX + "maize"), pyoxigraph.NamedNode(EX + "cereals"))


def test_hints_corrections_and_results_work_with_iris(index, tmp_path, link_files):
    rows = [["John Smith", "1990-07-21", "Acme Rockets"], ["John Smith", "1970-01-05", "Acme Anvils"]]
    table = write_rows(tmp_path / "t.csv", [["Name", "Born", "Firm"], *rows, ["Boss", "1985-12-10", "Acme Anvils"]])
    output = link_files(
        table,
        graph=index(FIRM),
        rdf="ttl",
        corrections=write_rows(tmp_path / "fix.csv", [["column", "value", "id"], ["Name", "Boss", ADA]]),
        column_types={"Name": SCHEMA + "Person", "Firm": "organization"},
        add_columns={"Name": [SCHEMA + "identifier"], "Firm": ["addressLocality"]},
    )
    linked = [(r["Name_id"], r["Name_identifier"], r["Firm_address_locality"]) for r in read_records(output / "t.csv")]
    assert linked == [(EX + "john2", "E-1003", "York"), (EX + "john1", "E-1002", "Leeds"), (ADA, "E-1001", "Leeds")]
    written = {tuple(term.value for term in each.triple) for each in pyoxigraph.parse(path=output / "t.ttl")}
    assert (ADA, SCHEMA + "worksFor", EX + "anvils") in written
    assert (ADA, "http://www.w3.org/1999/02/22-rdf-syntax-ns#type", SCHEMA + "Person") in written


def wikibase(base, typed="P31", above="P279"):
    names = {"wd": "entity/", "wdt": "prop/direct/", "p": "prop/", "ps": "prop/statement/", "st": "entity/statement/"}
    names |= {"psv": "prop/statement/value/", "v": "value/", "pq": "prop/qualifier/"}
    return "".join(f"@prefix {name}: <{base}{path}> .\n" for name, path in names.items()) + (
        f"""
wd:Q1 a wikibase:Item; rdfs:label "Munich"@en, "München"@de; <http://schema.org/name> "Munich"@en;
    skos:altLabel "MUC"@mul; <http://schema.org/description> "a city"@en; wdt:{typed} wd:Q11;
    wdt:P17 wd:Q2; p:P17 st:a, st:b, st:c; wdt:P2046 310.7; p:P2046 st:d; p:P571 st:e, st:f, st:g, st:h;
    wdt:P576 "1999-01-01T00:00:00Z"^^xsd:dateTime, "never"^^xsd:dateTime; wdt:P6 <{base}.well-known/genid/1>, [];
    wdt:P625 "Point(11.575 48.1375)"^^geo:wktLiteral; wdt:P856 <https://muenchen.example/>; wdt:P47 wd:Q99 .
st:a wikibase:rank wikibase:NormalRank; ps:P17 wd:Q3; pq:P582 "1918" .
st:b wikibase:rank wikibase:PreferredRank; ps:P17 wd:Q2 .
st:c wikibase:rank wikibase:DeprecatedRank; ps:P17 wd:Q11 .
st:d wikibase:rank wikibase:NormalRank; ps:P2046 310.7; psv:P2046 v:d .
v:d wikibase:quantityAmount 310.7; wikibase:quantityUnit wd:Q20 .
st:e wikibase:rank wikibase:NormalRank; ps:P571 "1158-06-21T00:00:00Z"^^xsd:dateTime; psv:P571 v:e .
v:e wikibase:timePrecision 11;
    wikibase:timeCalendarModel <http://www.wikidata.org/entity/Q1985786> .
st:f wikibase:rank wikibase:NormalRank; ps:P571 "-0043-01-01T00:00:00Z"^^xsd:dateTime; psv:P571 v:f .
st:g wikibase:rank wikibase:NormalRank; ps:P571 "1900-01-01T00:00:00Z"^^xsd:dateTime; psv:P571 v:g .
st:h wikibase:rank wikibase:NormalRank; ps:P571 "1100-01-01T00:00:00Z"^^xsd:dateTime; psv:P571 v:h .
v:f wikibase:timePrecision 9 . v:g wikibase:timePrecision 11 .
v:h wikibase:timePrecision 7 .
<https://en.wiki.example/Munich> <http://schema.org/about> wd:Q1; <http://schema.org/name> "Munich"@en .
wd:Q2 rdfs:label "Germany"@en; wikibase:sitelinks 200 . wd:Q3 rdfs:label "Bavaria"@en .
wd:Q10 rdfs:label "city"@en . wd:Q11 rdfs:label "big city"@en; wdt:{above} wd:Q10 .
wd:Q20 rdfs:label "square kilometre"@en . wd:Q7 owl:sameAs wd:Q1 . wdt:P17 a owl:ObjectProperty .
wd:P17 a wikibase:Property; rdfs:label "country"@en; wikibase:directClaim wdt:P17 .
"""
    )


def test_wikidatas_rdf_reads_as_its_json_does(index, caplog):
    built = index(wikibase("http://www.wikidata.org/"))
    assert [ids_found(built, name) for name in ("Munich", "MUC", "country")] == [["Q1"], ["Q1"], []]
    with closing(LocalIndex(built)) as graph:
        values = {-prop: each for (_, prop), each in facts(graph, [1], graph.properties()).items()}
        assert [graph.entities([key])[key].popularity for key in (1, 2)] == [1 / 400, 0.5]
        assert (graph.entities([1])[1].types, graph.entities([-17])[-17].label) == ((11,), "country")
        assert (graph.profile.is_list, graph.profile.iris, graph.manifest.entities) == (False, False, 7)
    assert values == {
        31: ["big city"],
        17: ["Germany"],
        47: ["Q99"],
        2046: ["310.7 square kilometre"],
        571: ["-0044", "1158-06-14", "1900-01-01"],
        576: ["1999"],
        625: ["48.1375, 11.575"],
        856: ["https://muenchen.example/"],
    }
    assert "cannot be parsed: 1" in caplog.text


@pytest.mark.parametrize(
    ("labels", "named"),
    [
        ('wd:P1 rdfs:label "instance of"@en . wd:P2 rdfs:label "subclass of"@en .', {}),
        ("", {"wikidata_type_property": "P1", "wikidata_subclass_property": "P2"}),
    ],
)
def test_another_wikibase_keeps_its_iris(index, link_files, tmp_path, labels, named):
    base = "https://base.example/"
    built = index(wikibase(base, "P1", "P2"), labels, settings=Settings(**named))
    assert facts_in(built, f"{base}entity/Q1")["P47"] == ["Q99"]
    table = write_rows(tmp_path / "t.csv", [["City", "Country"], ["Munich", "Germany"]])
    output = link_files(table, graph=built, rdf="nt", column_types={"City": "city"})
    assert f"<{base}entity/Q1> <{base}prop/direct/P17> <{base}entity/Q2>" in (output / "t.nt").read_text()
    output = link_files(write_rows(tmp_path / "ids.csv", [["Item"], [f"{base}entity/Q2"]]), graph=built)
    assert read_records(output / "ids.csv")[0]["Item_name"] == "Germany"


def test_recorded_entities_give_the_same_records_as_rdf_and_as_json(tmp_path):
    if "TEST_DATA" not in os.environ:
        pytest.skip("TEST_DATA is not set")
    path = next((Path(os.environ["TEST_DATA"]) / "recorded" / "wikidata-dump").iterdir())
    items = [json.loads(line.rstrip(b",")) for line in bz2.decompress(path.read_bytes()).splitlines() if len(line) > 1]
    (tmp_path / "items.nt").write_text("".join(wikibase_rdf.lines(items)), encoding="utf-8")
    build_index([path], tmp_path / "json", ["en", "en-gb", "en-ca"])
    build_index([tmp_path / "items.nt"], tmp_path / "rdf")
    assert contents(tmp_path / "rdf") == contents(tmp_path / "json")
