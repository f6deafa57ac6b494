"""A small graph, and tables of lists, of names in parts and of codes that link to it."""

from alligator_tasks.graphs.building.builder import build_index
from tests.support.files import write_rows

GRAPH = [
    ["id", "label", "description", "type", "born", "staff_number", "cast"],
    ["ada", "Ada Quill", "writer", "person", "1961", "S-1001", ""],
    ["ben", "Ben Quill", "lawyer", "person", "1964", "S-1002", ""],
    ["cora", "Cora Marsh", "actress", "person", "1970", "S-1003", ""],
    ["dev", "Dev Okafor", "actor", "person", "1975", "S-1004", ""],
    ["dev2", "Dev Okafor", "cricketer", "person", "1990", "S-1005", ""],
    ["eli", "Eli Stroud", "director", "person", "1955", "S-1006", ""],
    ["duo", "Marsh & Stroud", "comedy duo", "group", "", "", ""],
    ["f1", "Harbour Lights", "2001 film", "film", "", "", "cora|dev"],
    ["f2", "Winter Orchard", "2004 film", "film", "", "", "dev|eli"],
]
CASTS = [
    ["Film", "Cast"],
    ["Harbour Lights", "Cora Marsh; Dev Okafor"],
    ["Winter Orchard", "Dev Okafor; Eli Stroud; Xqzzy Wvut"],
    ["Harbour Lights", "Dev Okafor"],
]
NAMES = [
    ["First name", "Last name", "Born"],
    ["Ada", "Quill", "1961"],
    ["Cora", "Marsh", "1970"],
    ["Ada", "Quill", "1961"],
    ["Eli", "Stroud", "1955"],
]
STAFF = [
    ["Name", "Staff number"],
    ["Dev Okafor", "S-1005"],
    ["Cora Marsh", "S-1003"],
    ["Eli Stroud", "S-1006"],
    ["Pat Vance", "S-2001"],
    ["Pat Vance", "S-2002"],
]


def people_index(folder, graph=GRAPH):
    build_index([write_rows(folder / "people.csv", graph)], folder / "people")
    return folder / "people"
