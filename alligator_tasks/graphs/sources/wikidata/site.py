"""Which Wikibase it is, how its entities are read, and the one form in which its answers are cached."""

import re

import msgspec

from alligator_tasks.graphs.index.layout import Card
from alligator_tasks.graphs.wikibase.entity_json import WikibaseEntity, read_entity
from alligator_tasks.graphs.wikibase.profile import type_properties, wikibase_profile
from alligator_tasks.linking.entities import NO_STATEMENTS, Statements
from alligator_tasks.settings import WIKIDATA_URL, Settings

# The successor comes first, since the present service may grow slow before it ends.
_SERVICES = "https://query-next.wikidata.org/sparql,https://query.wikidata.org/sparql"
_SCHOLARLY = "https://query-scholarly-next.wikidata.org/sparql,https://query-scholarly.wikidata.org/sparql"
_BETWEEN_URLS = re.compile(r"[\s,]*\s[\s,]*|,(?=https?:|$)")  # A URL may have a comma of its own.


class Item(msgspec.Struct, array_like=True):
    card: Card | None = None  # None if there is no such entity.
    objects: Statements = NO_STATEMENTS
    literals: Statements = NO_STATEMENTS


class Hits(msgspec.Struct, array_like=True):
    found: list[tuple[int, str]]  # Each key, with the name that matched if the search tells it.
    is_cut: bool = False  # Whether there are more.


def _urls(listed: str) -> list[str]:
    return [] if listed == "none" else list(dict.fromkeys(filter(None, _BETWEEN_URLS.split(listed))))


class Site:
    def __init__(self, settings: Settings) -> None:
        wanted = [each.strip() for each in settings.wikidata_languages.split(",")]
        named = settings.wikidata_type_property, settings.wikidata_subclass_property
        self.languages = list(dict.fromkeys([*wanted, "mul", "en"]))
        self.profile = wikibase_profile(*named)
        self.type_properties = type_properties(self.profile)
        self.identity = " ".join(
            [settings.wikidata_url, ",".join(wanted), str(settings.wikidata_namespace), *filter(None, named)]
        )
        services, scholarly = (_SERVICES, _SCHOLARLY) if settings.wikidata_url == WIKIDATA_URL else ("", "")
        self.sparql_urls = _urls(settings.wikidata_sparql_url or services)
        self.scholarly_urls = _urls(settings.wikidata_scholarly_url or scholarly) if self.sparql_urls else []

    def item(self, entity: WikibaseEntity) -> Item:
        return Item(*read_entity(entity, self.languages, self.type_properties))
