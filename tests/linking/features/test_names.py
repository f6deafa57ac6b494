"""The value of each feature of a name and its record, worked out from its docstring."""

from functools import cache

import pytest

from alligator_tasks.linking.features.names import NAME_FEATURES
from tests.support.features import USUAL_RARITY, Dump, EntityList, Scene, check, thing, up_to

GRAPH = Dump(
    rarity={"jane": 0.2, "austen": 0.8, "paris": 0.4, "hilton": 0.9, "novelist": 0.7},
    human=thing("human"),
    city=thing("city"),
    business=thing("business"),
    ship=thing("ship"),
    paris=thing("Paris", "capital", 400, kind="city", population=2_100_000, motto="Fluctuat"),
    paris_ship=thing("Paris", "ocean liner", 40, kind="ship"),
    paris_bare=thing("Paris"),
    hilton=thing("Paris Hilton", kind="human"),
    austen=thing("Jane Austen", "English novelist", kind="human"),
    twain=thing("Mark Twain", aliases=["Mark Twainer"], kind="human"),
    bohr=thing("Niels Bohr", kind="human"),
    bohr_ship=thing("Niels Bohr", kind="ship"),
    renault=thing("Renault", kind="business"),
    renault_ship=thing("Renault", kind="ship"),
    dorsten=thing("Dorsten", kind="city"),
    dorsten_ship=thing("Dorsten", kind="ship"),
    zurich=thing("Zürich"),
    bora=thing("Bora Bora"),
    mak=thing("Mak, Bulgaria"),
    cook_county=thing("Cook County"),
    cook_islands=thing("Cook Islands"),
    henry_7=thing("Henry VII"),
    henry_8=thing("Henry VIII"),
    aspirin_50=thing("Aspirin 50 mg"),
    aspirin_pack=thing("Aspirin 25 mg 100"),
    fx820=thing("Sony DVP-FX820 player"),
    fx930=thing("Sony DVP-FX930 player"),
    gravity=thing("gravity"),
    springfield=thing("Springfield"),
    missouri=thing("Missouri"),
)
LIST = EntityList("id,label,code\nparis,Paris,FR-001\nlyon,Lyon,FR-002")
CROWDED = EntityList("id,label\nkurana,Kurana\nkurama,Kurama\nmill,Westphalen Mill\nodia,Odia")


@cache
def cell(text, **reading):
    return Scene(GRAPH, [["Name"], [text]], Name=reading)


PARIS, AUSTEN, TYPO = cell("Paris"), cell("Jane Austen"), cell("Jane Austin")
HINTED = cell("Paris", likely_types=(GRAPH.key("ship"), GRAPH.key("city")))
NAMELESS = Scene(LIST, "Name,Code\n,FR-001")
COOK_AS_COUNTY = Scene(GRAPH, "Name,Kind\nCook,county", Kind={"role": "kind", "of": 0})
AUSTIN_FOR_AUSTEN = 0.7  # What a similar word is worth. In this graph every word is known, and so is no typo.
SHORT, SWAPPED = cell("Cook Cnty"), cell("Jane Asuten")
TYPO_JARO = (10 / 11 + 10 / 11 + 1) / 3

CASES = {
    "ambiguity_mention": [PARIS.gives(paris=3 / 4, hilton=3 / 4), AUSTEN.gives(austen=1), TYPO.gives(austen=0)],
    "corrects_tokens": [AUSTEN.gives(austen=1), TYPO.gives(austen=1 / 2)],
    "ntoken_mention": [AUSTEN.gives(austen=2), PARIS.gives(hilton=1), cell("Bora Bora").gives(bora=1)],
    "ntoken_entity": [PARIS.gives(paris=1, hilton=2), cell("Bora Bora").gives(bora=1)],
    "length_mention": [PARIS.gives(hilton=5), AUSTEN.gives(austen=11)],
    "length_entity": [PARIS.gives(paris=5, hilton=12)],
    "popularity": [PARIS.gives(paris=1, paris_ship=40 / 400, paris_bare=0)],
    "ed_score": [PARIS.gives(paris=1, hilton=5 / 12), TYPO.gives(austen=10 / 11)],
    "jaccard_score": [PARIS.gives(paris=1, hilton=1 / 2), TYPO.gives(austen=1 / 2)],
    "jaccardNgram_score": [PARIS.gives(paris=1, hilton=3 / 7), TYPO.gives(austen=4 / 6)],
    "name_exact": [
        PARIS.gives(paris=1, hilton=0),
        cell("ZURICH").gives(zurich=1),
        cell("Austen, Jane").gives(austen=1),
        TYPO.gives(austen=0),
        COOK_AS_COUNTY.gives(cook_county=1),
    ],
    "name_close": [
        TYPO.gives(austen=1),
        cell("Austen Jane").gives(austen=1),
        cell("J. Austen").gives(austen=1),
        PARIS.gives(paris=0, hilton=0),
    ],
    "name_longer": [PARIS.gives(hilton=1, paris=0), TYPO.gives(austen=0)],
    "name_similarity": [
        PARIS.gives(paris=1, hilton=2 * 5 / (5 + 11)),
        TYPO.gives(austen=9 / 10),
        cell("Austen, Jane").gives(austen=1),
    ],
    "name_edits": [
        AUSTEN.gives(austen=0),
        TYPO.gives(austen=up_to(1, 6)),
        cell("Jane Asuten").gives(austen=up_to(1, 6)),
        PARIS.gives(hilton=1),
    ],
    "name_identical": [cell("Zürich").gives(zurich=1), cell("Zurich").gives(zurich=0), cell("zürich").gives(zurich=1)],
    "name_start": [AUSTEN.gives(austen=1), TYPO.gives(austen=TYPO_JARO + 4 * 0.1 * (1 - TYPO_JARO))],
    "name_sorted": [cell("Austen Jane").gives(austen=1), PARIS.gives(hilton=2 * 5 / (5 + 12))],
    "name_prefix": [PARIS.gives(paris=1, hilton=1), cell("Hilton").gives(hilton=0), NAMELESS.gives(paris=0)],
    "name_same_ending": [cell("Hilton").gives(hilton=1), PARIS.gives(hilton=0)],
    "name_size": [PARIS.gives(hilton=up_to(5, 60)), AUSTEN.gives(austen=up_to(11, 60)), NAMELESS.gives(paris=0)],
    "name_mark_missing": [
        cell("King Henry VIII").gives(henry_7=1, henry_8=0),
        cell("Jane Austen, Jr.").gives(austen=1),
        cell("Dorsten U21 (team)").gives(dorsten=1),
        cell("Renault+").gives(renault=1),
        cell("RENAULT!").gives(renault=0),
        cell("Aspirin 25 mg").gives(aspirin_50=1, aspirin_pack=0),
    ],
    "name_mark_extra": [cell("Aspirin 25 mg").gives(aspirin_pack=1), cell("Aspirin 0.05 g").gives(aspirin_50=0)],
    "name_marks_clash": [cell("Aspirin 25 mg").gives(aspirin_50=1, aspirin_pack=0), cell("Henry V").gives(henry_7=1)],
    "name_same_words": [
        cell("Austen Jane").gives(austen=1),
        cell("Renault Ltd").gives(renault=1),
        SHORT.gives(cook_county=0),
    ],
    "name_variant": [SHORT.gives(cook_county=1), AUSTEN.gives(austen=1), TYPO.gives(austen=0), PARIS.gives(hilton=0)],
    "name_shortened": [SHORT.gives(cook_county=1 / 2), AUSTEN.gives(austen=0)],
    "name_misspelt": [SWAPPED.gives(austen=0.8), TYPO.gives(austen=0)],
    "name_similar_words": [SWAPPED.gives(austen=0), TYPO.gives(austen=0.8)],
    "name_mistaken_for_person": [
        cell("Prof. Niels Bohr").gives(bohr=0, bohr_ship=1),
        cell("Niels B. Bohr").gives(bohr=0, bohr_ship=1),
        cell("Dr. Paris").gives(paris_bare=0),
        cell("Renault S.A.").gives(renault_ship=0),
    ],
    "record_person": [cell("Niels Bohr").gives(bohr=1, bohr_ship=0), PARIS.gives(paris_bare=0)],
    "name_label_similarity": [cell("Mark Twain").gives(twain=1), cell("Mark Twainer").gives(twain=10 / 12)],
    "name_trimmed": [
        cell("Prof. Niels Bohr").gives(bohr=0, bohr_ship=1),
        cell("Renault S.A.").gives(renault=0, renault_ship=1),
        cell("City of Dorsten").gives(dorsten=0, dorsten_ship=1),
        cell("Bohr, Niels").gives(bohr=0),
    ],
    "name_trimmed_fits": [
        cell("Prof. Niels Bohr").gives(bohr=1, bohr_ship=0),
        cell("Renault S.A.").gives(renault=1, renault_ship=0),
        cell("City of Dorsten").gives(dorsten=1, dorsten_ship=0),
        cell("Niels Bohr").gives(bohr=0),
    ],
    "name_same_person": [
        cell("Niels Henrik Bohr").gives(bohr=1, bohr_ship=0),
        cell("J. Austen").gives(austen=0.6),  # What an initial is worth.
        AUSTEN.gives(austen=0),
        TYPO.gives(austen=0),
    ],
    "name_first_part": [cell("Springfield, Missouri").gives(springfield=1, missouri=0), PARIS.gives(paris=0)],
    "name_later_part": [cell("Springfield (Missouri)").gives(springfield=0, missouri=1), PARIS.gives(paris=0)],
    "name_within": [Scene(GRAPH, 'Name\n"Port, Paris"', Name={"role": "text"}).gives(paris=1), PARIS.gives(paris=0)],
    "name_unbroken": [cell("Jane Austen novelist").gives(austen=1), cell("Jane novelist Austen").gives(austen=0)],
    "name_opens": [cell("Jane Austen novelist").gives(austen=1), cell("novelist Jane Austen").gives(austen=0)],
    "name_closes": [cell("Jane Austen novelist").gives(austen=0), cell("novelist Jane Austen").gives(austen=1)],
    "name_mention_covered": [
        PARIS.gives(hilton=1),
        cell("Jane Austen novelist").gives(austen=(0.2 + 0.8) / (0.2 + 0.8 + 0.7)),
        TYPO.gives(austen=(0.2 + USUAL_RARITY * AUSTIN_FOR_AUSTEN) / (0.2 + USUAL_RARITY)),
    ],
    "name_covered": [
        PARIS.gives(paris=1, hilton=0.4 / (0.4 + 0.9)),
        TYPO.gives(austen=(0.2 + 0.8 * AUSTIN_FOR_AUSTEN) / (0.2 + 0.8)),
    ],
    "name_rarest_missing": [cell("Jane Austen English novelist").gives(austen=0.7), PARIS.gives(hilton=0)],
    "name_rarest_extra": [PARIS.gives(paris=0, hilton=0.9), cell("Hilton").gives(hilton=0.4)],
    "name_rarest_shared": [AUSTEN.gives(austen=0.8), PARIS.gives(hilton=0.4)],
    "name_shared_rarity": [AUSTEN.gives(austen=up_to(0.2 + 0.8, 6)), PARIS.gives(hilton=up_to(0.4, 6))],
    # The start and the end count as letters: "^paris$" has four runs.
    "name_grams": [PARIS.gives(paris=1, hilton=3 / (4 * 10) ** 0.5), TYPO.gives(austen=6 / 9)],
    "name_code_shared": [cell("Sony DVPFX820 player black").gives(fx820=8 / 10, fx930=0)],
    "name_code_differs": [
        cell("Sony DVPFX820 player black").gives(fx820=0, fx930=1),
        cell("Sony player").gives(fx930=0),
    ],
    "name_rest_described": [cell("Jane Austen novelist").gives(austen=1 / 3), AUSTEN.gives(austen=0)],
    "hint_type": [HINTED.gives(paris_ship=1, paris=1 / 2, paris_bare=0), PARIS.gives(paris_ship=0)],
    "hint_has_types": [HINTED.gives(paris_bare=1), PARIS.gives(paris=0)],
    "hint_words": [
        cell("Cook", implied="county").gives(cook_county=1, cook_islands=0),
        COOK_AS_COUNTY.gives(cook_county=1),
        cell("Cook County", implied="county").gives(cook_county=0),
        cell("Cook").gives(cook_county=0),
    ],
    "fame": [PARIS.gives(paris=1, paris_ship=up_to(10, 100), paris_bare=0)],  # In hundredths of 400.
    "record_statements": [PARIS.gives(paris=up_to(3, 50), paris_ship=up_to(1, 50), paris_bare=0)],
    "record_typed": [PARIS.gives(hilton=1, paris_bare=0)],
    "record_described": [PARIS.gives(paris=1, hilton=0)],
    # Of the four names, two have another that is one letter away.
    "name_by_chance": [
        Scene(CROWDED, "Name\nKurano").gives(kurana=up_to(50, 100)),
        Scene(CROWDED, "Name\nWestphalen Mills").gives(mill=0),
        Scene(CROWDED, "Name\nKurana").gives(kurana=0),
        TYPO.gives(austen=0),
    ],
    "record_in_list": [Scene(LIST, "Name\nParis").gives(paris=1), PARIS.gives(paris=0)],
}


@pytest.mark.parametrize("feature", CASES)
def test_value(feature):
    check(feature, CASES[feature])


def test_every_feature_has_its_cases():
    assert set(CASES) == set(NAME_FEATURES.functions)
