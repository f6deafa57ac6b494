"""Which Wikibase it is, and how its entities are read."""

from alligator_tasks.graphs.sources.wikidata.answers import Item
from alligator_tasks.graphs.wikibase.entity_json import WikibaseEntity, read_entity
from alligator_tasks.graphs.wikibase.profile import type_properties, wikibase_profile
from alligator_tasks.settings import WIKIDATA_URL, Settings

_QUERY_SERVICE = "https://query.wikidata.org/sparql"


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
        url = settings.wikidata_sparql_url or (_QUERY_SERVICE if settings.wikidata_url == WIKIDATA_URL else "none")
        self.sparql_url = None if url == "none" else url

    def item(self, entity: WikibaseEntity) -> Item:
        return Item(*read_entity(entity, self.languages, self.type_properties))
