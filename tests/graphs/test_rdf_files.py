"""RDF and OWL files as publishers save and name them."""

import gzip
import json

import pytest

from alligator_tasks.errors import InputError
from alligator_tasks.graphs.building.builder import build_index
from tests.support.rdf_graphs import EX, entity_in, ids_found

NAME = "Café Müllerhof"
XML = f"""<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:s="http://schema.org/">
<!--{" " * 200_000}--><rdf:Description rdf:about="{EX}a"><s:name>{NAME}</s:name></rdf:Description></rdf:RDF>"""
JSON_LD = {"@context": {"name": "http://schema.org/name"}, "@id": EX + "a", "name": NAME}


def declared(encoding):
    return f"<?xml version='1.0' encoding='{encoding}'?>\n{XML}"


def build(folder, name, content):
    (folder / name).write_bytes(content)
    build_index([folder / name], folder / "index")
    return folder / "index"


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("encoding", ["ISO-8859-1", "windows-1252", "UTF-8", "UTF-16"])
def test_rdf_xml_is_read_in_the_encoding_that_it_declares(tmp_path, encoding, pack):
    assert ids_found(build(tmp_path, "g.owl", pack(declared(encoding).encode(encoding))), NAME) == [EX + "a"]


@pytest.mark.parametrize(
    ("name", "document", "pack"),
    [
        ("g.json.gz", JSON_LD, gzip.compress),
        ("g.json", [{"@id": EX + "a", "http://schema.org/name": NAME}], bytes),
        ("download", {"@context": JSON_LD["@context"], "@graph": [JSON_LD]}, bytes),
    ],
)
def test_json_ld_is_told_by_its_content(tmp_path, name, document, pack):
    assert ids_found(build(tmp_path, name, pack(json.dumps(document, indent=1).encode())), NAME) == [EX + "a"]


def test_a_dump_that_quotes_json_ld_is_still_a_dump(tmp_path):
    item = {"type": "item", "id": "Q1", "labels": {"en": {"language": "en", "value": 'The {"@id": key'}}}
    index = build(tmp_path, "dump.json", f"[\n{json.dumps(item)}\n]".encode())
    assert entity_in(index, "Q1").label == 'The {"@id": key'


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"Prefix(:=<{EX}>)\nOntology(<{EX}>\nDeclaration(Class(:A)))", "OWL in functional syntax.*Turtle"),
        (f"# Crops\n\nPrefix ( : = <{EX}> )\nOntology()", "OWL in functional syntax"),
        (f"Ontology(<{EX}>)", "OWL in functional syntax"),
        (f"Prefix: : <{EX}>\nOntology: <{EX}>\nClass: A", "OWL in Manchester syntax"),
        ('<?xml version="1.0"?>\n<Ontology xmlns="http://www.w3.org/2002/07/owl#"></Ontology>', "OWL/XML"),
        ("format-version: 1.2\n\n[Term]\nid: GO:1", "OBO"),
        (declared("klingon"), 'RDF/XML: its encoding "klingon" is unknown'),
        (declared("US-ASCII"), "RDF/XML.*ascii"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_read_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        build(tmp_path, "g.owl", content.encode())
