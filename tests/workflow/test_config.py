import json
import re
import tomllib

import pytest
from support import BRIEF, cohort

from reportgen.settings import OPTIONS, Settings


def test_init_writes_a_file_that_gives_the_bare_commands_numbers(run, tmp_path):
    cohort().to_csv(tmp_path / "visits.csv", index=False)
    assert run("init", "visits.csv", "--drop", "x3").exit_code == 0
    text = (tmp_path / "reportgen.toml").read_text()
    assert "30 patients" in text
    assert tomllib.loads(text)["target"] == "y"
    assert sum(map(len, tomllib.loads(text)["dome"].values())) == 21
    run("audit", "--config", "reportgen.toml", *BRIEF, "--format", "json", "--out", "a")
    run("audit", "visits.csv", "--drop", "x3", *BRIEF, "--format", "json", "--out", "b")
    assert (tmp_path / "a" / "predictions.csv").read_text() == (tmp_path / "b" / "predictions.csv").read_text()


def test_every_option_is_at_hand_in_the_file_as_valid_toml(run, table_file, tmp_path):
    run("init", table_file)
    uncommented = re.sub(r"(?m)^# (\w+ = )", r"\1", (tmp_path / "reportgen.toml").read_text())
    entries = tomllib.loads(uncommented)
    assert set(OPTIONS) - set(entries) == {"scheduler", "script"}
    assert entries["folds"] == Settings.folds


def test_init_never_overwrites(run, table_file, tmp_path):
    (tmp_path / "reportgen.toml").write_text("# my answers")
    assert run("init", table_file).exit_code == 2
    assert (tmp_path / "reportgen.toml").read_text() == "# my answers"


def test_flags_win_paths_start_at_the_file_and_it_is_read_only_when_named(run, table_file, tmp_path):
    (tmp_path / "reportgen.toml").write_text("folds = 4")
    (tmp_path / "paper").mkdir()
    (tmp_path / "paper" / "my.toml").write_text(
        'data = "../study.csv"\nout = "here"\nfolds = 3\nseed = 7\nformat = "json"'
    )
    run("audit", "--config", "paper/my.toml", "--seed", "0", *BRIEF)
    settings = json.loads((tmp_path / "paper" / "here" / "report.json").read_text())["settings"]
    assert (settings["folds"], settings["seed"]) == (3, 0)
    run("audit", table_file, *BRIEF, "--format", "json")
    assert json.loads((tmp_path / "study-audit" / "report.json").read_text())["settings"]["folds"] == 5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fold = 3", "Did you mean 'folds'?"),
        ("folds = 'many'", "--folds"),
        ("folds = 2.5", "--folds"),
        ("target = ['a', 'b']", "single value"),
        ("model = 'theirs.py:model'", "must not run code"),
        ("[dome.dataset]\nprovenence = 'x'", "Did you mean 'dataset.provenance'?"),
        ("[publication]\nfolds = 3", "above the first"),
        ("scheduler = 'anywhere'", "cannot name a cluster"),
        ("dome = 3", "must be a table"),
        ("folds = ", "not valid TOML"),
    ],
)
def test_a_bad_file_gets_one_line(run, table_file, tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    done = run("audit", table_file, "--config", "bad.toml")
    assert done.exit_code == 2
    assert message in done.stderr
