import pytest
from support import simulated, study_of

from reportgen.audits import battery
from reportgen.render import progress
from reportgen.results.expected_work import Work


def test_a_log_gets_whole_lines_with_the_time_left(monkeypatch, capsys):
    clock = iter(range(0, 1_000, 60))
    monkeypatch.setattr(progress, "LOG_SECONDS", 0)
    with progress.Progress({"first": Work(10, 10), "second": Work(100, 30)}, is_shown=True) as bar, bar.stage("first"):
        monkeypatch.setattr(progress, "perf_counter", lambda: bar._started + next(clock) + 60)
        bar.fitted(5)
    # An eighth of the work took a minute.
    assert "first, about 7 min left\n" in capsys.readouterr().err


def test_a_short_run_leaves_a_log_alone(capsys):
    with progress.Progress({"first": Work(10, 10)}, is_shown=True) as bar, bar.stage("first"):
        bar.fitted(10)
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("name", ["baseline", "resampling", "learning_curve", "preprocessing"])
def test_the_long_audits_foresee_their_fits_roughly(name):
    study, audit = (
        study_of(simulated(28 if name == "baseline" else 300, signal=3), "tree", effort="quick", repeats=2),
        battery.BATTERY[name],
    )
    study.predict(study.model)
    before = study.engine.fits
    audit.run(study)
    assert 0.5 < (study.engine.fits - before) / audit.forecast(study).fits < 2.5
