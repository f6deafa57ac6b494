"""Build a local graph index from Wikidata or its dumps, RDF files, SPARQL endpoints and entity lists."""

import argparse
import logging
from pathlib import Path

from alligator_tasks.plumbing.terminal import ProgressLine, printable
from alligator_tasks.settings import load_settings
from alligator_tasks.settings.options import add_settings

log = logging.getLogger(__name__)
_SETTINGS = (
    "wikidata_contact",
    "wikidata_url",
    "wikidata_sparql_url",
    "wikidata_type_property",
    "wikidata_subclass_property",
    "wikidata_requests_per_minute",
    "wikidata_patience",
    "http_timeout",
    "home",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="+",
        metavar="SOURCE",
        help="a JSON dump or an RDF file (.nt, .ttl, .rdf), which may be compressed; - for one from a pipe; "
        "sparql:URL for an endpoint; `wikidata`, with --types, for the live site; or an entity list",
    )
    parser.add_argument("--output", required=True, type=Path, metavar="DIR", help="the index folder")
    parser.add_argument(
        "--languages", default="en", metavar="CODES", help="of the names, such as de,en, or `all`; default: en"
    )
    parser.add_argument(
        "--types",
        default="",
        metavar="IDS",
        help="keep only entities of these types or their subclasses, such as Q5,Q11424, or their IRIs",
    )
    parser.add_argument(
        "--min-sitelinks", default=0, type=int, metavar="N", help="keep only entities with at least N sitelinks"
    )
    parser.add_argument(
        "--label-property",
        action="append",
        default=[],
        metavar="IRI",
        help="a property of your own RDF vocabulary that holds names; may be repeated",
    )
    parser.add_argument("--encoding", metavar="NAME", help="of the entity lists, such as cp1252, if it is in doubt")
    parser.add_argument(
        "--link-columns",
        action="append",
        default=[],
        metavar="HEADER",
        help="a column of an entity list whose plain numbers are the ids of other rows; may be repeated",
    )
    parser.add_argument("--id-column", metavar="HEADER", help="of the lists' ids, if the headers do not tell")
    parser.add_argument("--label-column", metavar="HEADER", help="of the lists' names, if the headers do not tell")
    add_settings(parser, _SETTINGS)


def _listed(text: str) -> list[str]:
    return text.replace(",", " ").split()


def main(arguments: argparse.Namespace) -> None:
    from alligator_tasks.graphs.building.builder import build_index
    from alligator_tasks.graphs.building.duplicates import duplicates_note
    from alligator_tasks.graphs.building.entity_list import ListOptions
    from alligator_tasks.graphs.building.selection import Selection
    from alligator_tasks.graphs.index.layout import DUPLICATES

    line = ProgressLine()
    manifest = build_index(
        arguments.sources,
        arguments.output,
        _listed(arguments.languages.lower()),
        lambda what, count: line.show(f"{count:,} {what}"),
        selection=Selection(tuple(_listed(arguments.types)), max(arguments.min_sitelinks, 0)),
        list_options=ListOptions(
            arguments.encoding, tuple(arguments.link_columns), arguments.id_column, arguments.label_column
        ),
        settings=load_settings({name: getattr(arguments, name) for name in _SETTINGS}),
        label_properties=arguments.label_property,
    )
    log.info(
        "Indexed %s entities with %s names in %s", f"{manifest.entities:,}", f"{manifest.names:,}", arguments.output
    )
    if (report := arguments.output / manifest.identity / DUPLICATES).exists():
        log.info("%s", printable(duplicates_note(report)))
