"""The feature of docs/contributing.md passes its own cases."""

from alligator_tasks.linking.features import names
from tests.linking.features.test_names import GRAPH
from tests.support.features import Scene, check
from tests.support.files import example_in


def test_the_feature_gives_the_values_of_its_cases(monkeypatch):
    monkeypatch.setattr(names.NAME_FEATURES, "functions", dict(names.NAME_FEATURES.functions))
    exec(example_in("contributing.md", "@feature"), dict(vars(names)))
    cases = example_in("contributing.md", ".gives(")
    ((feature, own),) = eval(f"{{{cases}}}", {"cell": lambda text: Scene(GRAPH, [["Name"], [text]])}).items()
    check(feature, own)
