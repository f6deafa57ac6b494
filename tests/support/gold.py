from alligator_tasks.tables.semtab import ENTITY_PREFIX, PROPERTY_PREFIX
from tests.support.files import EXAMPLES, read_rows, write_rows

# By SemTab row: the header is row 0.
TITLES = {1: "Q44578", 2: "Q1197729", 3: "Q114819", 4: "Q60834962", 6: "Q163038", 12: "Q47703", 14: None}


def gold_set(folder):
    """The example films in SemTab layout."""
    write_rows(folder / "tables/films.csv", read_rows(EXAMPLES / "tables/films.csv"))
    truth = {
        "cea": [["films", row, 0, ENTITY_PREFIX + each if each else "NIL"] for row, each in TITLES.items()],
        "cta": [["films", 0, ENTITY_PREFIX + "Q11424"]],
        "cpa": [["films", 0, 2, PROPERTY_PREFIX + "P57"]],
    }
    for task, lines in truth.items():
        write_rows(folder / f"gt/{task}_gt.csv", lines)
        write_rows(folder / f"targets/{task}_targets.csv", [line[:-1] for line in lines])
    return folder
