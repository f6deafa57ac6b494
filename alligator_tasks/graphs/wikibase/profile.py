"""The profile of Wikidata, by whichever route it is reached."""

from alligator_tasks.linking.entities import key_of
from alligator_tasks.linking.profile import Profile
from alligator_tasks.linking.text.values import SIZE_BY_SYMBOL

INSTANCE_OF, SUBCLASS_OF, OCCUPATION = key_of("P31"), key_of("P279"), key_of("P106")
HUMAN = key_of("Q5")
_UNITS = {
    "m": "Q11573",
    "km": "Q828224",
    "cm": "Q174728",
    "mm": "Q174789",
    "ft": "Q3710",
    "in": "Q218593",
    "mi": "Q253276",
    "m2": "Q25343",
    "km2": "Q712226",
    "ha": "Q35852",
    "acre": "Q81292",
    "mi2": "Q232291",
    "kg": "Q11570",
    "g": "Q41803",
    "t": "Q191118",
    "lb": "Q100995",
    "s": "Q11574",
    "min": "Q7727",
    "h": "Q25235",
}

WIKIDATA_PROFILE = Profile(
    instance_of=INSTANCE_OF,
    subclass_of=(SUBCLASS_OF,),
    regions=(key_of("P131"),),
    countries=tuple(map(key_of, ("P17", "P27", "P495"))),  # Country, of citizenship, of origin.
    people=(HUMAN,),
    # Disambiguation pages, lists, categories and templates.
    never_answers=tuple(map(key_of, ("Q4167410", "Q22808320", "Q13406463", "Q4167836", "Q11266439"))),
    never_descriptions=tuple(
        f"{site} {page}"
        for site in ("Wikimedia", "Wikipedia")
        for page in ("disambiguation", "human name disambiguation", "list", "category", "template")
    ),
    unit_sizes={key_of(item): SIZE_BY_SYMBOL[symbol] for symbol, item in _UNITS.items()},
)


def wikibase_profile(type_property: str | None, subclass_property: str | None) -> Profile:
    """A Wikibase that names either has numbers of its own, so none of Wikidata's means anything there."""
    if not (type_property or subclass_property):
        return WIKIDATA_PROFILE
    return Profile(key_of(type_property or "P31"), (key_of(subclass_property or "P279"),))


def type_properties(profile: Profile) -> tuple[int, ...]:
    """Those whose values are an entity's types."""
    return (INSTANCE_OF, OCCUPATION) if profile == WIKIDATA_PROFILE else (profile.instance_of,)
