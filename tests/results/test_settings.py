import pytest

from alligator_tasks import DataPipeline
from alligator_tasks.errors import SettingsError
from alligator_tasks.settings import NAMES, load_settings
from tests.support.files import ROOT


def test_the_manual_lists_every_setting():
    manual = (ROOT / "docs" / "settings.md").read_text()
    assert [name for name in NAMES if f"`{name}`" not in manual] == []


def test_options_override_the_pipeline_which_overrides_the_environment(monkeypatch):
    class Own(DataPipeline):
        sheet = "class"
        table_name = "class"

    for name in ("ENCODING", "SHEET", "TABLE_NAME"):
        monkeypatch.setenv(f"ALLIGATOR_{name}", "environment")
    settings = Own(table_name="option").settings
    assert (settings.encoding, settings.sheet, settings.table_name) == ("environment", "class", "option")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"delimeter": ";"}, "did you mean delimiter"),
        ({"delimiter": ";;"}, "delimiter cannot be ;;"),
        ({"rdf": "xml"}, "choose one of nt, ttl"),
        ({"add_columns": "{Title"}, "not valid JSON"),
    ],
)
def test_a_wrong_setting_is_named(given, message):
    with pytest.raises(SettingsError, match=message):
        load_settings(given)
