"""A JSON upload's cells are read as those of a JSON file are."""

WRITTEN = ["1.10", "8.0", "1e5", "-0.0", "0.1234567890123456789", "12345678901234567890", "[1.10, 2]", '{"a": 2.50}']


def test_numbers_come_back_as_they_were_written(table):
    rows = ", ".join(f'{{"City": "Tokyo", "Value": {each}}}' for each in (*WRITTEN, "true", "null"))
    body = f'{{"table_name": "t", "header": ["City", "Value"], "data": [{rows}]}}'
    table.api.post("/dataset/d/table/json", content=body, headers={"Content-Type": "application/json"})
    assert [row["Value"] for row in table.done().download()] == [*WRITTEN, "true", ""]


def test_a_row_with_two_values_for_one_cell_is_refused(api):
    body = '{"table_name": "t", "header": ["City"], "data": [{"City": "Tokyo", "City": "Amman"}]}'
    answer = api.post("/dataset/d/table/json", content=body, headers={"Content-Type": "application/json"})
    assert answer.status_code == 400 and "Row 0" in answer.text and "two values" in answer.text
