"""A table's reading: each role, in words, and given back."""

import json

import pytest

from alligator_tasks.errors import AlligatorError
from alligator_tasks.linking.reading.wording import as_target_columns, in_words
from tests.support.files import read_records, write_rows
from tests.support.world import STATES, WORLD

PEOPLE = WORLD.lone_people


def every_role():
    """Twelve rows with nothing but true cells."""
    header = "Town,Kind,State,lat,lon,First name,Last name,Partners,Firm,Ticker,Founded,Staff,Blank"
    rows = [
        [
            *(town.name, "city", town["code"], *town["P625"], *person.name.split()),
            f"{PEOPLE[number - 1].name}; {PEOPLE[number - 2].name}",
            *(firm.name, firm["P249"], f"19{50 + number}-03-14", 7 * number, ""),
        ]
        for number, (town, person, firm) in enumerate(zip(WORLD.towns, PEOPLE, WORLD.firms, strict=True))
    ]
    return [header.split(","), *rows]


def test_each_role_is_found_and_put_into_words(world):
    table, _ = world.read(every_role())
    assert dict(zip(table.header, in_words(table), strict=True)) == {
        "Town": "names, linked",
        "Kind": 'the kind of "Town"',
        "State": "codes of regions of United States, linked",
        "lat": "latitudes",
        "lon": 'longitudes, with "lat"',
        "First name": 'part of the name in "Last name"',
        "Last name": 'names, together with "First name", linked',
        "Partners": "lists of names, linked",
        "Firm": "names, linked",
        "Ticker": 'identifiers of "Firm" (P249)',
        "Founded": "dates, as evidence",
        "Staff": "numbers, as evidence",
        "Blank": "ignored",
    }


@pytest.mark.parametrize(
    "rows",
    [
        every_role(),
        every_role()[:3],
        [["ticker"], *([each["P249"]] for each in WORLD.firms)],
        [["qid", "Country"], ["Q1", "USA"], ["Q2", "CHE"]],
        [["a", "b"], ["1", "2.5"]],
        [["Cast"], *(["; ".join(each.name for each in PEOPLE[at : at + 4])] for at in (0, 4, 8))],
    ],
    ids=["every role", "short", "identifiers", "ids and codes", "nothing to link", "few lists"],
)
def test_a_reading_that_is_given_back_is_read_the_same(world, rows):
    table, _ = world.read(rows)
    assert world.read(rows, target_columns=json.dumps(as_target_columns(table)))[0] == table


def test_the_annotations_reading_gives_the_same_bytes(link_files, world_index, tmp_path):
    table = write_rows(tmp_path / "t.csv", every_role())
    first = link_files(table, graph=world_index)
    reading = json.loads((first / "t.annotations.json").read_text())["reading"]
    second = link_files(table, graph=world_index, target_columns=reading, output=tmp_path / "again")
    assert (second / "t.csv").read_bytes() == (first / "t.csv").read_bytes()
    assert json.loads((second / "t.annotations.json").read_text())["reading"] == reading


def test_no_role_depends_on_shard_count_or_batch_size(link_files, world_index, tmp_path):
    header, *rows = every_role()
    # A cell from another row now and then, so that the weights are not all or nothing.
    mixed = [[rows[(n + ((n + at) % 9 == 0)) % len(rows)][at] for at in range(len(header))] for n in range(60)]
    table, outputs = write_rows(tmp_path / "t.csv", [header, *mixed]), []
    for shards, size in ((1, 1000), (4, 11)):
        settings = {"shards": shards, "worker_batch_size": size, "output": tmp_path / str(size), "force": True}
        outputs.append(link_files(table, graph=world_index, **settings))
    one, other = ({path.name: path.read_bytes() for path in folder.iterdir()} for folder in outputs)
    assert one == other
    assert "|" in read_records(outputs[0] / "t.csv")[1]["Partners_id"]


def test_one_role_can_be_fixed_and_leaves_the_others_to_be_read(world):
    result = world(every_role(), target_columns={"roles": {"Partners": {"role": "value"}}})
    assert result.linked_columns == ["Town", "State", "Last name", "Firm"]


def test_a_role_reads_what_no_header_would(world):
    rows = [["Town", "p", "q"], *([each.name, *each["P625"][::-1]] for each in WORLD.towns)]
    result = world(rows, target_columns={"roles": {"p": {"role": "longitude", "of": "q"}}})
    assert result.ids("Town") == [each.id for each in WORLD.towns]


def test_a_hint_that_names_only_entities_keeps_the_rest_as_evidence(world):
    rows = [["Town", "State"], *([each.name, STATES[each["code"]]] for each in WORLD.towns)]
    right, hint = [each.id for each in WORLD.towns], {"NE": {"Town": "LOCATION"}}
    result = world(rows, target_columns=hint)
    assert (result.linked_columns, result.ids("Town")) == (["Town"], right)
    assert set(world(rows, target_columns=hint | {"rest": "IGNORED"}).matches("Town")).isdisjoint(right)


@pytest.mark.parametrize(
    ("hint", "message"),
    [
        ({"roles": {"Twon": {"role": "name"}}}, 'no column "Twon"; its columns are Town, Kind'),
        ({"roles": {"Town": {"role": "title"}}}, "title"),
        ({"roles": {"Town": {"role": "name", "off": 1}}}, "off"),
        ({"roles": {"Kind": {"role": "kind"}}}, "the role kind; say whose"),
        ({"roles": {"Kind": {"role": "kind", "of": "Kind"}}}, "the role kind; say whose"),
        ({"roles": {"Kind": {"role": "kind", "of": 99}}}, 'no column "99"'),
        ({"roles": {"Town": {"role": "name", "of": "Kind"}}}, 'takes no "of"'),
        ({"roles": {"State": {"role": "name", "codes": "Texas"}}}, "give ids, countries, or a country such as US"),
        ({"roles": {"lat": {"role": "latitude"}}}, "no longitude"),
        ({"NE": {"Town": "LOC"}, "roles": {"Town": {"role": "value"}}}, "which a column with the role value cannot"),
        ({"IGNORED": ["Town"], "roles": {"Kind": {"role": "kind", "of": "Town"}}}, "a column that is not NE"),
        ({"IGNORED": ["Town"], "roles": {"Town": {"role": "name"}}}, "both IGNORED and the role name"),
        ({"roles": {"Ticker": {"role": "identifier", "property": "P999"}}}, '"P999" is not a property of the graph'),
        ({"roles": {"Town": {"role": "name", "property": "P249"}}}, 'takes no "property"'),
    ],
)
def test_a_role_that_cannot_be_is_refused_with_its_cause(world, hint, message):
    with pytest.raises(AlligatorError, match=message):
        world.read(every_role()[:3], target_columns=hint)


@pytest.mark.parametrize("name", ["film", "Film", "Q11424"])
def test_a_type_may_be_named_by_its_label(world, name):
    assert world.read([["Title"], [WORLD.films[0].name]], column_types={"Title": name})[0].columns[0].types == (
        "Q11424",
    )


@pytest.mark.parametrize("name", ["flim", "Q99999999", "Texas"])
def test_a_type_that_the_graph_lacks_is_refused(world, name):
    with pytest.raises(AlligatorError, match=f'the graph has no type "{name}"'):
        world.read([["Title"], [WORLD.films[0].name]], column_types={"Title": name})


def test_no_match_scores_below_the_threshold(world):
    rows = [["Author"], *([each.name[:-1] if n % 2 else each.name] for n, each in enumerate(PEOPLE))]
    scores = world(rows).scores("Author")
    for threshold in (min(scores), max(scores), 1):
        matches = world(rows, match_threshold=threshold).matches("Author")
        assert list(map(bool, matches)) == [score >= threshold > 0 for score in scores]
