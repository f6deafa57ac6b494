"""How the sources of an index are to be read."""

from collections.abc import Callable
from typing import NamedTuple

from alligator_tasks.graphs.building.selection import Selection
from alligator_tasks.graphs.wikibase.profile import WIKIDATA_PROFILE
from alligator_tasks.linking.profile import Profile

Progress = Callable[[str, int], None]  # What is counted, and how many so far.


class Reading(NamedTuple):
    languages: tuple[str, ...] = ("en", "mul")
    selection: Selection = Selection()
    profile: Profile = WIKIDATA_PROFILE  # Of the Wikibase that a source may come from.
    label_properties: tuple[str, ...] = ()  # Of RDF, where its vocabulary does not tell.
