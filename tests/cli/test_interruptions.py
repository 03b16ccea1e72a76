"""Ctrl-C or a killed worker leaves the previous report whole, no process behind, and one clear line."""

import os
import signal
import subprocess
import sys

import psutil
import pytest
from support import BRIEF, ROOT

MODEL = """
import os, psutil, signal, time
from contextlib import suppress
from multiprocessing import parent_process
from sklearn.naive_bayes import GaussianNB

class Doomed(GaussianNB):
    def fit(self, X, y):
        if parent_process():
            # The other worker may have been killed already.
            with open("workers", "a") as file, suppress(psutil.NoSuchProcess):
                ours = (each for each in psutil.Process().parent().children() if "tracker" not in str(each.cmdline()))
                print(*(each.pid for each in ours), file=file)
            {blow}
        time.sleep(0.2)
        return super().fit(X, y)
"""


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize(
    ("blow", "code", "message"),
    [
        ("os.kill(os.getpid(), signal.SIGKILL)", 3, "A worker process was killed"),
        (
            "open('struck', 'a').tell() or (open('struck', 'a').write('.'), os.killpg(0, signal.SIGINT))",
            130,
            "Interrupted",
        ),
        (
            "open('struck', 'a').tell() or (open('struck', 'a').write('.'), os.kill(os.getppid(), signal.SIGTERM))",
            143,
            "Interrupted",
        ),
    ],
    ids=["killed worker", "ctrl-c", "sigterm"],
)
def test_a_run_that_is_cut_short(run, table_file, tmp_path, blow, code, message):
    run("audit", table_file, *BRIEF, "--format", "json")
    folder = tmp_path / "study-audit"
    before = {path: path.read_bytes() for path in folder.iterdir()}
    (tmp_path / "doomed.py").write_text(MODEL.format(blow=blow))
    done = subprocess.run(
        [sys.executable, "-m", "reportgen", "audit", table_file, "--model", "doomed.py:Doomed", "--jobs", "2"],
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
        start_new_session=True,
        # A suite that runs in the background ignores Ctrl-C, and its children would too.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        timeout=120,
    )
    assert (done.returncode, len(done.stderr.splitlines())) == (code, 1), done.stderr
    assert message in done.stderr
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
    assert not [pid for pid in (tmp_path / "workers").read_text().split() if psutil.pid_exists(int(pid))]
