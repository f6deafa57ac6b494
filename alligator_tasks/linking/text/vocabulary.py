"""Words that stand around names, and words of headers, in the languages that tables are most often in."""

import functools
from collections import defaultdict

from alligator_tasks.linking.text.folding import fold


def _phrases(text: str) -> frozenset[str]:
    """Folded. In the text, an underscore joins the words of a phrase."""
    return frozenset(map(fold, text.split()))


TITLES = _phrases(
    "mr mrs ms miss mx dr prof professor sir dame lord lady rev reverend fr hon the_hon rt_hon the_rt_hon "
    "the_right_honourable the_honourable the_honorable sen senator rep gov governor president judge justice "
    "capt captain col colonel gen lt maj sgt adm amb herr frau dipl ing mag med phil rer_nat h_c hc habil "
    "mme mlle monsieur madame maître sr sra srta señor señora don doña lic sig sigra dott dottssa avv on "
    "dra eng dhr mevr drs ir mgr inż doc judr mudr phdr pan pani shri smt sheikh г-н г-жа проф д-р"
)
POSTNOMINALS = _phrases(
    "phd dphil md dds jd mba msc bsc ma ba esq mp mep qc kc obe mbe cbe kbe dbe frs cpa rn sir dame mdb"
)
GENERATIONS = _phrases("jr sr junior senior filho neto") | {"ii", "iii", "iv"}
# What tells one of a series from the first, which has no mark. The words of a group mean the same.
_SERIES_MARKS = (
    *("2 two b reserves reserve", "3 three", "4 four", "5 five v", "10 x", "11 xi"),
    *("jr junior filho", "sr senior", "women womens ladies frauen femenino feminino féminines femminile", "youth"),
)
SERIES_MARKS = {f"{under}{number}": str(number) for number in range(2, 100) for under in ("", "u")}
SERIES_MARKS |= {word: group.split()[0] for group in _SERIES_MARKS for word in _phrases(group)}
# Words of one group are alternatives, and no typos of each other. Those that a bar joins mean the same.
_ALTERNATIVES = (
    "north|northern south|southern east|eastern west|western central",
    "nord|norte süd|sud|sur|sul ost|est|este ouest|oeste|ovest",
    "upper lower",
    "men|mens|male women|womens|female boys girls mixed",
    "summer winter",
    "major minor",
    "first|1st second|2nd third|3rd fourth|4th fifth|5th sixth|6th seventh|7th eighth|8th ninth|9th tenth|10th",
    " ".join([*"abcdefghjklmnopqrstuwyz", "1|i 5|v 10|x 11|xi", *map(str, range(2, 100))]),
)
ALTERNATIVES = {
    fold(word): (group, meaning)
    for group, text in enumerate(_ALTERNATIVES)
    for meaning in reversed(text.split())
    for word in meaning.split("|")
}
CONJUNCTIONS = ("and", "&", "und", "et", "y", "e", "en", "og", "och", "i", "и", "+")

# What a place's name may begin or end with, under the English word for that kind of place.
_PLACE_AFFIXES = {
    "city": "city_of city city_council city_government_of city_and_county_of city_of_the stadt landeshauptstadt "
    "hansestadt universitätsstadt kreisstadt große_kreisstadt stadtverwaltung stadtgemeinde ville_de ville_d "
    "ciudad_de città_di cidade_de stad miasto miasto_stołeczne urząd_miasta město statutární_město mesto "
    "kaupunki grad kota город місто",
    "town": "town_of town town_council markt marktgemeinde",
    "village": "village_of village_de",
    "municipality": "municipality_of municipality municipal_government_of gemeinde samtgemeinde verbandsgemeinde "
    "gemeente kommune kommun kunta commune_de commune_d mairie_de mairie_d comune_di ayuntamiento_de ajuntament_de "
    "ajuntament_d concello_de municipio_de município_de municipalidad_de alcaldía_de câmara_municipal_de "
    "prefeitura_de prefeitura_municipal_de prefeitura_do_município_de gmina obec občina općina primăria "
    "belediyesi община",
    "county": "county_of county_council county_government landkreis kreis landratsamt powiat condado_de comté_de "
    "fylkeskommune",
    "borough": "borough_of borough_council metropolitan_borough_council county_borough_council council",
    "district": "district_of district_council distrito_de bezirk okres",
    "state": "state_of commonwealth_of land freistaat estado_de governo_do_estado_de kanton canton_de",
    "province": "province_of provincia_de provincia_di provincie province_de région regione département_de",
}
PLACE_AFFIXES = {phrase: kind for kind, text in _PLACE_AFFIXES.items() for phrase in _phrases(text)}

LEADING_LEGAL_FORMS = _phrases("pjsc ojsc jsc pao oao ooo pt uab ооо оао пао зао ао")
_MORE_LEGAL_FORMS = (
    "comp cos pjsc ojsc cjsc jsc pao se spa aktiengesellschaft aktiebolag société_anonyme sociedad_anónima "
    "public_limited_company holding holdings group ggmbh ug aör bv pty sab_de_cv зао ао пат тов"
)


@functools.cache
def legal_forms() -> frozenset[str]:
    from cleanco.termdata import terms_by_country, terms_by_type

    terms = [term for listed in (*terms_by_type.values(), *terms_by_country.values()) for term in listed]
    # "UK" is a legal form in Uzbekistan, but far more often a subsidiary's country.
    return frozenset(map(fold, terms)) - {"uk"} | _phrases(_MORE_LEGAL_FORMS)


@functools.cache
def nicknames() -> list[tuple[str, str]]:
    """Each English given name with each of its short forms."""
    from nicknames import NickNamer

    return [(name, short) for name, shorts in NickNamer().nickname_lookup.items() for short in sorted(shorts)]


@functools.cache
def other_given_names() -> dict[str, list[str]]:
    """For each, its short forms and the names that it is short for."""
    forms = defaultdict(list)
    for name, short in nicknames():
        forms[name].append(short)
        forms[short].append(name)
    return forms


# What a cell says when it has nothing to say. Case matters: Nan is a province, and Na is sodium.
BLANKS = frozenset(("NA", "N/A", "n/a", "N.A.", "n.a.", "#N/A", "NaN", "nan", "NULL", "null", "\\N", "TBA", "TBD"))

GIVEN_NAME_HEADERS = _phrases(
    "first first_name firstname fname given given_name givenname forename forenames christian_name vorname prénom "
    "nombre nombres nome voornaam förnamn fornavn imię jméno etunimi имя"
)
MIDDLE_NAME_HEADERS = _phrases(
    "middle middle_name middlename mname middle_initial mi tussenvoegsel patronymic отчество"
)
FAMILY_NAME_HEADERS = _phrases(
    "last last_name lastname lname surname family family_name familyname nachname familienname nom nom_de_famille "
    "apellido apellidos cognome sobrenome apelido achternaam efternamn etternavn nazwisko příjmení sukunimi фамилия"
)
LATITUDE_WORDS = _phrases("lat latitude latitud latitudine breite breitengrad breedtegraad szerokość широта")
LONGITUDE_WORDS = _phrases("lon lng long longitude longitud longitudine längengrad länge lengtegraad długość долгота")
KIND_WORDS = _phrases("type kind category class typ art kategorie catégorie tipo categoría soort rodzaj тип")
NAME_WORDS = _phrases("name title label nom titre titel nombre título nome titolo naam nazwa název название")
ID_WORDS = _phrases("id ids qid qids wikidata wd item entity identifier uri key code")
COUNTRY_WORDS = _phrases(
    "country countries nation nationality citizenship iso iso2 iso3 land staat pays país paese kraj země страна"
)
REGION_WORDS = _phrases(
    "located location region state province county district municipality city town admin subd subdivision st "
    "bundesland kanton canton kreis gemeinde stadt ort région département commune ville estado provincia municipio "
    "ciudad regione comune città provincie gemeente województwo область"
)
SUBCLASS_HEADERS = _phrases("subclass_of subclassof subclass broader superclass parent_class parent_type is_a")
PERSON_WORDS = _phrases("person human people individual personne persona pessoa persoon osoba человек")
SETTLEMENT_WORDS = _phrases("city town village settlement capital commune comune hamlet suburb municipality")
SEAT_WORDS = _phrases("town capital seat center centre")
DIVISION_WORDS = _phrases(
    "province region district county state department prefecture governorate canton oblast krai raion voivodeship "
    "voivodship parish territory division subdivision municipality borough authority emirate wilaya"
)
PLACE_WORDS = SETTLEMENT_WORDS | DIVISION_WORDS | _phrases("country place island")
ORGANISATION_WORDS = _phrases(
    "company business enterprise corporation firm organization organisation manufacturer retailer bank airline brand "
    "conglomerate chain operator publisher club team university school college agency party band"
)
