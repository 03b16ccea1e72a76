import sys

import pytest
from click.testing import CliRunner
from support import CORE, cohort, simulated
from threadpoolctl import threadpool_limits

import reportgen
from reportgen.cli import main


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """The tests already fill every core."""
    with threadpool_limits(limits=1):
        yield


@pytest.fixture(autouse=True)
def own_search_path(monkeypatch):
    """Loading a model adds its folder, where a later test would find this one's files."""
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.fixture
def run(tmp_path, monkeypatch):
    """The command, run in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


@pytest.fixture
def table_file(tmp_path):
    path = tmp_path / "study.csv"
    simulated(60).to_csv(path, index=False)
    return path


@pytest.fixture(scope="session")
def cohort_report():
    return reportgen.audit(cohort(), only=CORE, effort="quick", repeats=2, jobs=1)
