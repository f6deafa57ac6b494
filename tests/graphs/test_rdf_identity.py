"""Which IRIs of RDF files are one entity, and which are not."""

import json
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alligator_tasks.graphs.building.builder import build_index
from alligator_tasks.graphs.index.reader import LocalIndex
from alligator_tasks.linking.entities import key_of
from tests.graphs.test_dump import dump
from tests.support.files import read_records, write_rows
from tests.support.rdf_graphs import EX, entity_in, facts_in, ids_found, turtle

LABEL = "http://www.w3.org/2000/01/rdf-schema#label"
CARDS = {
    "ttl": lambda name: f'<#me> <{LABEL}> "{name}" .',
    "nt": lambda name: f'<#me> <{LABEL}> "{name}" .\n',
    "jsonld": lambda name: json.dumps({"@id": "#me", LABEL: name}),
    "rdf": lambda name: (
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" '
        'xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#">'
        f'<rdf:Description rdf:ID="me" rdfs:label="{name}"/></rdf:RDF>'
    ),
}


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.mark.parametrize("suffix", CARDS)
def test_a_relative_iri_belongs_to_its_file(tmp_path, link_files, suffix):
    people = {"ann": "Ann Archer", "b b": "Bob Baker"}
    paths = [save(tmp_path / folder / f"card.{suffix}", CARDS[suffix](name)) for folder, name in people.items()]
    build_index(paths, tmp_path / "index")
    table = write_rows(tmp_path / "t.csv", [["Name"], *zip(people.values())])
    rows = read_records(link_files(table, graph=tmp_path / "index") / "t.csv")
    assert [(row["Name_id"], row["Name_name"]) for row in rows] == [
        (f"file:///ann/card.{suffix}#me", "Ann Archer"),
        (f"file:///b%20b/card.{suffix}#me", "Bob Baker"),
    ]


def test_files_refer_to_each_other_and_keep_their_ids_when_they_move_together(tmp_path):
    def built(folder):
        ann = save(folder / "ann.ttl", f'<#me> <{LABEL}> "Ann"; <{EX}knows> <bob.ttl#me> .')
        own = save(folder / "own.ttl", f'@base <{EX}cy> . <#me> <{LABEL}> "Cy" .')
        return build_index([ann, save(folder / "bob.ttl", CARDS["ttl"]("Bob")), own], folder / "index")

    assert built(tmp_path / "here").identity == built(tmp_path / "there").identity
    assert facts_in(tmp_path / "here" / "index", "file:///ann.ttl#me") == {"knows": ["Bob"]}
    assert ids_found(tmp_path / "here" / "index", "Cy") == [f"{EX}cy#me"]


def test_twins_are_one_entity_with_the_names_and_facts_of_both(tmp_path, link_files):
    ours = turtle(
        tmp_path / "a.ttl", ':a1 a :Firm; rdfs:label "Norvex Mining"; :town "Leeds" . :c rdfs:label "Calder" .'
    )
    theirs = turtle(
        tmp_path / "b.ttl",
        ':b1 a :Firm; rdfs:label "Norvex Mining"; skos:altLabel "NVX Group"; :staff 70; owl:sameAs :a1 .',
        ':d rdfs:label "Pellworth Foods"; :owner :b1 .',
    )
    build_index([ours, theirs], index := tmp_path / "index")
    table = write_rows(tmp_path / "t.csv", [["Firm"], ["Norvex Mining"], ["NVX Group"], ["Pellworth Foods"]])
    rows = read_records(link_files(table, graph=index, add_columns={"Firm": ["town", "staff", "owner"]}) / "t.csv")
    assert [(row["Firm_id"], row["Firm_match"], row["Firm_town"], row["Firm_staff"]) for row in rows[:2]] == [
        (EX + "a1", "true", "Leeds", "70")
    ] * 2
    assert rows[2]["Firm_owner_id"] == EX + "a1"
    assert entity_in(index, EX + "b1").label == "Norvex Mining"  # A correction may name it.


def test_twin_classes_are_one_type(tmp_path):
    graph = ':A rdfs:label "firm" . :B rdfs:label "firm"; owl:sameAs :A . :x a :B; rdfs:label "Norvex" .'
    build_index([turtle(tmp_path / "g.ttl", graph)], tmp_path / "index")
    assert entity_in(tmp_path / "index", EX + "x").types == (key_of(EX + "A"),)


def test_a_twin_in_a_dump_keeps_its_q_id_and_one_that_is_absent_changes_nothing(tmp_path):
    (tmp_path / "dump.json").write_bytes(dump())
    own = turtle(
        tmp_path / "own.ttl",
        ':muc rdfs:label "Munich", "Minga"; owl:sameAs <http://www.wikidata.org/entity/Q1> .',
        ':x rdfs:label "Xanten"; owl:sameAs <http://www.wikidata.org/entity/Q987654> .',
    )
    build_index([own, tmp_path / "dump.json"], tmp_path / "index")
    assert [ids_found(tmp_path / "index", each) for each in ("Munich", "Minga", "Xanten")] == [
        ["Q1"],
        ["Q1"],
        [EX + "x"],
    ]


@settings(max_examples=12)
@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), max_size=7))
def test_each_chain_of_twins_is_found_once(tmp_path_factory, pairs):
    """The graph describes 0 to 5. The others are another catalogue's, and may still join two of them."""
    folder, groups = tmp_path_factory.mktemp("twins"), [{each} for each in range(8)]
    pairs = [(one, other) for one, other in pairs if one < 6]
    for pair in pairs:
        groups = [each for each in groups if each.isdisjoint(pair)] + [
            set().union(*(each for each in groups if not each.isdisjoint(pair)))
        ]
    triples = [*(f':e{n} rdfs:label "Thing" .' for n in range(6)), *(f":e{a} owl:sameAs :e{b} ." for a, b in pairs)]
    build_index([turtle(folder / "g.ttl", *triples)], folder / "index")
    with closing(LocalIndex(folder / "index")) as graph:
        found = sorted(each.id for each in graph.sample(100))
    assert found == sorted(f"{EX}e{min(each)}" for each in groups if min(each) < 6)
