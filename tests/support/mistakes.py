"""A folder of pipelines with every kind of mistake, and a sound one."""

# By pipeline, what its error says.
MISTAKES = {
    "syntax": "typed.py, line 5: SyntaxError",
    "needy": "needy.py, line 2: ModuleNotFoundError: No module named 'not_installed'",
    "films": "own_films.py, line 5: NameError",
    "quitter": "SystemExit: no password",
    "helpers.py": "helpers.py, line 2: ZeroDivisionError",
    "misspelt": "did you mean match_threshold?",
    "value": "shards cannot be many",
    "two words": "may hold only letters",
    "twin": 'First and Second are both named "twin"',
}
# Those that matter to Airflow alone.
IN_AIRFLOW = {"cron": "AirflowTimetableInvalid", "retries": "retries", "executor": "Nowhere", "timetable": "Own"}


def _pipeline(name, *lines, class_name="Mine"):
    body = "".join(f"    {line}\n" for line in (f'pipeline_name = "{name}"', *lines))
    return f"class {class_name}(DataPipeline):\n{body}"


def write_mistakes(folder):
    modules = {
        "typed": _pipeline("syntax", 'schedule = "* * * * *"', "def classification(self table): pass"),
        "needy": "import not_installed\n" + _pipeline("needy"),
        "own_films": _pipeline("films", "force = True", "enrichment = false"),
        "quitter": "raise SystemExit('no password')\n" + _pipeline("quitter"),
        "helpers": "1 / 0\n",
        "mixed": _pipeline("misspelt", "match_treshold = 0.9")
        + _pipeline("sound", 'schedule = "* * * * *"', class_name="Sound"),
        "value": _pipeline("value", 'shards = "many"'),
        "words": _pipeline("two words"),
        "twins": _pipeline("twin", class_name="First") + _pipeline("twin", class_name="Second"),
        "cron": _pipeline("cron", 'schedule = "every day"'),
        "retries": _pipeline("retries", 'default_args = {"retries": "three"}'),
        "executor": _pipeline("executor", 'default_args = {"executor": "Nowhere"}'),
        # Airflow cannot store a timetable that no plugin has registered.
        "timetable": "import sys\n"
        "class Own(getattr(sys.modules.get('airflow.timetables.simple'), 'NullTimetable', object)): pass\n"
        + _pipeline("timetable", "schedule = Own()"),
    }
    folder.mkdir()
    for name, text in modules.items():
        (folder / f"{name}.py").write_text(f"from alligator_tasks import DataPipeline\n{text}")
    return folder
