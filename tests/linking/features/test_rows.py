"""The value of each feature of a row, its header and its rivals, worked out from its docstring."""

from datetime import date

import pytest

from alligator_tasks.linking.features.rivals import RIVAL_FEATURES
from alligator_tasks.linking.features.rows import ROW_FEATURES
from tests.support.features import NAMES, PLACES, USUAL_RARITY, Dump, EntityList, Scene, check, thing, up_to

GRAPH = Dump(
    rarity={"soviet": 0.9, "drama": 0.3, "rising": 0.7},
    human=thing("human"),
    film=thing("film"),
    software=thing("software"),
    city=thing("city"),
    village=thing("village"),
    ship=thing("ship"),
    old=thing(
        "Solaris",
        "Soviet space drama",
        40,
        kind="film",
        director="tarkovsky",
        published=date(1972, 3, 20),
        minutes=167,
        budget=830_000,
        studio="Mosfilm",
        number=["SOL-72", "SOL-00"],
    ),
    remake=thing("Solaris", "remake", 4, kind="film", published=date(2002, 11, 27), minutes=99, number="SOL-00"),
    system=thing("Solaris", kind="software"),
    rising=thing("Solaris Rising"),
    tarkovsky=thing("Andrei Tarkovsky", "", 40, kind="human"),
    other_tarkovsky=thing("Andrei Tarkovsky", kind="human"),
    mirror=thing("Mirror", "1975 drama"),
    france=thing("France", "", 400),
    usa=thing("United States", "", 400),
    texas=thing("Texas", country="usa"),
    ohio=thing("Ohio", country="usa"),
    paris=thing("Paris", "", 400, kind="city", country="france", position=(48.85, 2.35)),
    paris_tx=thing("Paris", kind="village", country="usa", within="texas", position=(33.66, -95.55)),
    paris_oh=thing("Paris", kind="village", country="usa", within="ohio"),
    paris_ship=thing("Paris", kind="ship"),
    paris_bare=thing("Paris"),
    lyon=thing("Lyon", country="france"),
    cook_county=thing("Cook County"),
    cook_islands=thing("Cook Islands"),
    fx820=thing("Sony DVP-FX820 player"),
    fx930=thing("Sony DVP-FX930 player"),
    t100=thing("Braun T100 shaver"),
    t200=thing("Braun T200 shaver"),
)
LIST = EntityList(
    """id,label,street
    acme,Acme,12 Harbour Road
    bolt,Bolt,7 Mill Lane
    bolt_2,Bolt,90 Quarry Street"""
)
KIND = {"role": "kind", "of": 0}
NUMBER = {"role": "identifier", "of": 0, "property": GRAPH.ids["number"]}

SOLARIS, PARIS = Scene(GRAPH, "Name\nSolaris"), Scene(GRAPH, "Name\nParis")
TYPO, COOK = Scene(GRAPH, "Name\nSolariss"), Scene(GRAPH, "Name\nCook")
# Two names and four values, of which the last fits nothing.
FILM = Scene(
    GRAPH,
    "Name,Director,Date,Minutes,Studio,Shelf\nSolaris,Andrei Tarkovsky,1972-03-20,167,Mosfilm,upstairs",
    Director=NAMES,
)
DIRECTOR = Scene(GRAPH, "Name,Film\nAndrei Tarkovsky,Solaris", Film=NAMES)
YEAR, A_YEAR = Scene(GRAPH, "Name,Year\nSolaris,1972"), 0.6  # What a year is worth, where the very day is worth 1.
NOTED = Scene(GRAPH, "Name,Note,Genre\nSolaris,Soviet,drama")
IDENTIFIED = Scene(GRAPH, "Name,No\nSolaris,SOL-72", No=NUMBER, Name={"identified_kind": "film"})
IN_FRANCE = Scene(GRAPH, "Name,Country\nParis,France", Country=PLACES)
IN_TEXAS = Scene(GRAPH, "Name,State\nParis,Texas", State=PLACES)
A_CITY = Scene(GRAPH, "Name,Kind\nParis,city", Kind=KIND)
HEADED = Scene(GRAPH, "Favourite films\nSolaris")
RISING = 2 * 7 / (7 + 13)  # The letters that "Solaris" and "Solaris Rising" have in common.


def north_of_paris(kilometres):
    return Scene(GRAPH, [["Name", "Point"], ["Paris", f"{48.85 + kilometres / 111.2:.6f}, 2.35"]])


CASES = {
    "pos_score": [SOLARIS.gives(old=1 / 4, remake=2 / 4, system=3 / 4, rising=1), FILM.gives(old=1 / 4)],
    "es_score": [SOLARIS.gives(old=1, rising=RISING), COOK.gives(cook_county=1, cook_islands=(8 / 15) / (8 / 14))],
    "p_subj_ne": [FILM.gives(old=1 / 2, remake=0), DIRECTOR.gives(tarkovsky=0)],
    "p_obj_ne": [DIRECTOR.gives(tarkovsky=1 / 2, other_tarkovsky=0), FILM.gives(old=0)],
    "p_subj_lit_datatype": [FILM.gives(old=3 / 4, remake=0), YEAR.gives(old=A_YEAR), SOLARIS.gives(old=0)],
    "p_subj_lit_all_datatype": [FILM.gives(old=3 / 4, remake=0), YEAR.gives(old=0)],
    "p_subj_lit_row": [FILM.gives(old=3 / 6, remake=0), YEAR.gives(old=0)],
    "desc": [NOTED.gives(old=2 / 3, remake=0), Scene(GRAPH, "Name,Note\nSolaris,remake").gives(remake=1 / 2)],
    # "Soviet" has 4 trigrams, "drama" and "space" 3, and "Solaris" 5.
    "descNgram": [NOTED.gives(old=(4 + 3) / (5 + 4 + 3), remake=0)],
    "row_link_out": [FILM.gives(old=1, remake=0), DIRECTOR.gives(tarkovsky=0)],
    "row_link_in": [DIRECTOR.gives(tarkovsky=1, other_tarkovsky=0), FILM.gives(old=0)],
    "row_rare_links": [
        Scene(GRAPH, "Name,State\nParis,Texas", State=NAMES).gives(paris_tx=up_to(1, 4), paris=0),
        FILM.gives(old=up_to(1 - up_to(10, 100), 4)),
        Scene(GRAPH, "Name,Country\nParis,France", Country=NAMES).gives(paris=0),
    ],
    "row_date": [
        FILM.gives(old=1, remake=0),
        YEAR.gives(old=A_YEAR),
        Scene(GRAPH, "Name,Year\nMirror,1975").gives(mirror=A_YEAR),
    ],
    "row_numbers": [
        FILM.gives(old=up_to(1, 4), remake=0),
        Scene(GRAPH, "Name,Minutes,Budget\nSolaris,167,830000").gives(old=up_to(2, 4)),
    ],
    "row_texts": [
        FILM.gives(old=up_to(1, 6), remake=0),
        # What the same words in another order are worth: 95% alike, where 80% give 0.55 and 100% give 0.89.
        Scene(LIST, "Name,Street\nBolt,Mill Lane 7").gives(bolt=up_to(0.55 + 0.34 * 15 / 20, 6), bolt_2=0),
    ],
    "row_position": [
        north_of_paris(0).gives(paris=1, paris_tx=0, paris_bare=0),
        north_of_paris(2).gives(paris=0.9),
        north_of_paris(62).gives(paris=0),
    ],
    "row_identified": [
        IDENTIFIED.gives(old=1, remake=0),
        Scene(GRAPH, "Name,No\nSolaris,SOL-00", No=NUMBER).gives(old=1 / 2, remake=1 / 2, system=0),
    ],
    "row_singled_out": [
        IDENTIFIED.gives(old=1, remake=0),
        Scene(GRAPH, "Name,No\nSolaris,SOL-00", No=NUMBER).gives(old=0),
        Scene(GRAPH, "Name,Phone\nSolaris,SOL-72", Phone=NUMBER).gives(old=0),
    ],
    "rival_leftover_lead": [SOLARIS.gives(old=0, rising=-up_to(0.7, 4))],
    "row_identified_rival": [IDENTIFIED.gives(old=0, remake=1), SOLARIS.gives(remake=0)],
    "row_unlike_identified": [
        IDENTIFIED.gives(system=1, remake=0, rising=0),
        Scene(GRAPH, "Name,No\nSolaris,SOL-72", No=NUMBER, Name={"identified_kind": "ship"}).gives(old=0, remake=1),
        SOLARIS.gives(system=0),
    ],
    "row_found_by_record": [
        Scene(LIST, "Name,Street\nZenith,12 Harbour Road").gives(acme=1),
        Scene(LIST, "Name,Street\nAcme,12 Harbour Road").gives(acme=0),
    ],
    "row_same_entity": [Scene(GRAPH, "Name,Also\nLyon,Lyon", Also=NAMES).gives(lyon=1), FILM.gives(old=0)],
    "row_described": [NOTED.gives(old=up_to(2, 4), remake=0)],
    "row_kind": [Scene(GRAPH, "Name,Note\nSolaris,software").gives(system=1, old=0)],
    "row_stated_kind": [
        A_CITY.gives(paris=1, paris_tx=1 / 2, paris_ship=0),
        Scene(GRAPH, "Name,Note\nParis,city").gives(paris=0),
    ],
    "row_kind_rival": [A_CITY.gives(paris=0, paris_tx=1 / 2, paris_ship=1)],
    "row_country": [IN_FRANCE.gives(paris=1, paris_tx=0, paris_bare=0), IN_TEXAS.gives(paris_oh=1, paris=0)],
    "row_region": [IN_TEXAS.gives(paris_tx=1, paris_oh=0), IN_FRANCE.gives(paris=0)],
    "row_compatriot": [Scene(GRAPH, "Name,To\nParis,Lyon", To=NAMES).gives(paris=1, paris_tx=0), PARIS.gives(paris=0)],
    "row_qualified": [Scene(GRAPH, 'Name\n"Paris, Texas"').gives(paris_tx=1, paris=0), IN_TEXAS.gives(paris_tx=0)],
    "row_support": [FILM.gives(old=up_to(4, 8), remake=0), NOTED.gives(old=0)],
    "row_support_share": [FILM.gives(old=4 / 5, remake=0), SOLARIS.gives(old=0)],
    "row_date_conflict": [FILM.gives(remake=1, old=0, system=0), SOLARIS.gives(remake=0)],
    "row_date_distance": [
        FILM.gives(remake=up_to(30, 100), old=0, system=0),
        Scene(GRAPH, "Name,From,To\nSolaris,1850,1870").gives(old=1),
        Scene(GRAPH, "Name,From,To\nSolaris,1960,1975").gives(old=up_to(3, 100)),
    ],
    "row_position_conflict": [north_of_paris(2).gives(paris_tx=1, paris=0, paris_bare=0), PARIS.gives(paris_tx=0)],
    "row_country_conflict": [IN_FRANCE.gives(paris_tx=1, paris=0, paris_bare=0), PARIS.gives(paris_tx=0)],
    "row_region_conflict": [IN_TEXAS.gives(paris_oh=1, paris_tx=0, paris=0), IN_FRANCE.gives(paris_oh=0)],
    "row_kind_conflict": [A_CITY.gives(paris_ship=1, paris=0, paris_tx=0, paris_bare=0), PARIS.gives(paris_ship=0)],
    "row_rare_words": [
        NOTED.gives(old=up_to(0.9 + 0.3, 6), remake=0),
        Scene(GRAPH, "Name,Note\nSolaris,rising space").gives(rising=up_to(0.7, 6), old=up_to(USUAL_RARITY, 6)),
    ],
    "header_words": [HEADED.gives(old=1 / 2, system=0), SOLARIS.gives(old=0)],
    "rival_count": [FILM.gives(old=up_to(4, 20)), DIRECTOR.gives(tarkovsky=up_to(2, 20))],
    "rival_namesakes": [FILM.gives(old=up_to(3, 20), rising=up_to(3, 20)), TYPO.gives(old=0)],
    "rival_none_in_list": [
        Scene(LIST, "Name\nAcme").gives(acme=1),
        Scene(LIST, "Name\nBolt").gives(bolt=0),
        Scene(LIST, 'Name\n"Acme, Leeds"').gives(acme=0),
        Scene(GRAPH, "Name\nLyon").gives(lyon=0),
    ],
    "rival_similarity_lead": [SOLARIS.gives(old=0, rising=RISING - 1), COOK.gives(cook_county=8 / 14 - 8 / 15)],
    # "^cook$" has 3 runs of four letters, and shares 2 with the county's 9 and the islands' 10.
    "rival_grams_lead": [SOLARIS.gives(old=0), COOK.gives(cook_county=2 / 27**0.5 - 2 / 30**0.5)],
    "rival_words_lead": [Scene(GRAPH, "Name\nBraun T100 shaver black").gives(t100=1 / 4, t200=-1 / 4)],
    "rival_code_lead": [
        Scene(GRAPH, "Name\nBraun T100 shaver black").gives(t100=1, t200=-1),
        Scene(GRAPH, "Name\nBraun shaver").gives(t100=0),
    ],
    "rival_support_lead": [  # A lead of three cells is full.
        Scene(GRAPH, "Name,Minutes,Budget,Date\nSolaris,167,830000,2002-11-27").gives(
            old=1 / 3, remake=-1 / 3, system=-2 / 3
        ),
        FILM.gives(old=1, remake=-1),
    ],
    "rival_covered_lead": [SOLARIS.gives(old=0, rising=USUAL_RARITY / (USUAL_RARITY + 0.7) - 1)],
    "rival_specific_lead": [Scene(GRAPH, "Name\nRising Solaris").gives(rising=0.7, old=-0.7)],
    "rival_date_lead": [YEAR.gives(old=1, remake=-1), Scene(GRAPH, "Name,Year\nMirror,1975").gives(mirror=0)],
    "rival_place_lead": [IN_TEXAS.gives(paris_tx=1, paris_oh=-1), north_of_paris(2).gives(paris=0.9)],
    "row_person": [
        DIRECTOR.gives(tarkovsky=1),
        Scene(LIST, "Name\nAcme", Name={"label": "PERS"}).gives(acme=1),
        SOLARIS.gives(old=0),
    ],
    "rival_fame": [SOLARIS.gives(old=up_to(10, 100), rising=up_to(10, 100)), TYPO.gives(old=0)],
    "rival_hint_type": [
        Scene(GRAPH, "Name\nSolaris", Name={"likely_types": (GRAPH.key("software"),)}).gives(old=1),
        Scene(GRAPH, "Name\nSolariss", Name={"likely_types": (GRAPH.key("software"),)}).gives(old=0),
        SOLARIS.gives(old=0),
    ],
    "rival_hint_words": [
        Scene(GRAPH, "Name\nCook", Name={"implied": "county"}).gives(cook_islands=1),
        COOK.gives(cook_islands=0),
    ],
}


@pytest.mark.parametrize("feature", CASES)
def test_value(feature):
    check(feature, CASES[feature])


def test_every_feature_has_its_cases():
    assert set(CASES) == {*ROW_FEATURES.functions, *RIVAL_FEATURES.functions}
