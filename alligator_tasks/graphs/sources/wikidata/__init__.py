"""Live Wikidata, or another Wikibase."""

from alligator_tasks.graphs.sources.wikidata.graph import Wikidata

SOURCE = Wikidata
