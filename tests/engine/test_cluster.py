"""A real Dask cluster of two worker processes on this machine."""

import os
from contextlib import suppress

import pytest
from distributed import Client, LocalCluster
from sklearn.naive_bayes import GaussianNB
from support import cohort

import reportgen

OPTIONS = {"only": ["groups", "baseline", "preprocessing"], "effort": "quick", "repeats": 1}


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        yield cluster


def numbers(report):
    return report.result.estimate, report.result.audits


def test_the_cluster_gives_the_same_numbers(cluster):
    remote = reportgen.audit(cohort(), scheduler=cluster.scheduler_address, **OPTIONS)
    assert remote.result.run.workers == 2
    assert numbers(remote) == numbers(reportgen.audit(cohort(), jobs=1, **OPTIONS))


def test_also_when_a_worker_dies_midway(cluster, tmp_path):
    home, log, grave = os.getpid(), tmp_path / "fits", tmp_path / "died"

    class Mortal(GaussianNB):
        """Kills one worker, after ten fits."""

        def fit(self, X, y):
            with log.open("a") as file:
                file.write(".")
            if os.getpid() != home and log.stat().st_size > 10:
                with suppress(FileExistsError):
                    grave.touch(exist_ok=False)
                    os._exit(1)
            return super().fit(X, y)

    with Client(cluster, set_as_default=False) as client:
        before = set(client.run(os.getpid).values())
        remote = reportgen.audit(cohort(), model=Mortal(), scheduler=cluster.scheduler_address, **OPTIONS)
        assert before - set(client.run(os.getpid).values())
    assert numbers(remote) == numbers(reportgen.audit(cohort(), model=Mortal(), jobs=1, **OPTIONS))
