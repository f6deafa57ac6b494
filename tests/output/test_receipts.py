import json

from hypothesis import given
from hypothesis import strategies as st

from alligator_tasks.output.folder import Receipt, parse_annotations, sealed

RECEIPT = Receipt("source", "reading", {"t.csv": "0" * 64})
BARE = {"columns": [], "files": ["t.csv"]}
values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**62), 2**62)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@given(values)
def test_annotations_count_as_edited_if_their_content_changes_but_not_their_layout(value):
    content = sealed(BARE | {"cta": value}, RECEIPT)
    document = json.loads(content)
    for same in (content, json.dumps(document, sort_keys=True).encode()):
        found = parse_annotations(same)
        assert (found.receipt, found.edited) == (RECEIPT, False)
    for changed in (document | {"cta": [value]}, document | {"note": value}, document | {"seal": None}):
        assert parse_annotations(json.dumps(changed).encode()).edited


@given(st.binary() | values.map(lambda value: json.dumps(value).encode()))
def test_any_other_file_is_no_annotations(content):
    assert parse_annotations(content) is None
