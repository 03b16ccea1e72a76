"""Auditing each simulated dataset, and keeping what came of it."""

import json
import warnings
from itertools import count
from zlib import crc32

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import reportgen
from benchmarks.scoreboard import truth
from benchmarks.scoreboard.coverage import COVERAGE
from benchmarks.scoreboard.faults import FAULTS
from benchmarks.scoreboard.honest import HONEST, SOUND
from benchmarks.scoreboard.lookalikes import LOOKALIKES
from benchmarks.scoreboard.penalty import PENALTIES, PENALTY
from benchmarks.scoreboard.populations import TARGET
from benchmarks.scoreboard.skill import NULLS, SIGNAL
from reportgen.errors import InputError

KINDS = (*FAULTS, *LOOKALIKES, SOUND, *HONEST, *NULLS, SIGNAL, *COVERAGE, *PENALTY)
SCENARIOS = {scenario.name: scenario for scenario in KINDS}
INFLATION, ENOUGH_UNITS = 0.10, 100
"""From these on, a fault must be flagged."""


def case_of(scenario, seed, number):
    return scenario.make(np.random.default_rng([seed, crc32(scenario.name.encode()), number]))


def audit(case, audits, **options):
    """With every default, but one round of folds for a forest, and for the audit that uses no more."""
    is_once = case.model or (audits == ("traces",))
    defaults = {"repeats": 1 if is_once else None, "jobs": 1, "quiet": True, "only": audits}
    return reportgen.audit(case.table, TARGET, case.model, **defaults | case.options | options)


def above_guessing(score):
    """An R² that rises from −3 to −2 flatters no one."""
    return np.maximum(score, 0)


def truth_of(scenario, case, only_if_due=False):
    """A fault is due to be flagged when it meets the target's conditions."""
    known = {"units": case.independent_units, "model": case.model or "linear", "is_due": False}
    may_be_due = case.is_in_scope and case.independent_units >= ENOUGH_UNITS
    if case.fresh is None or (only_if_due and not may_be_due):
        return known
    if scenario in PENALTY:
        return known | {"best": max(truth.headline(truth.true_scores(case, penalty)) for penalty in PENALTIES)}
    known["truth"] = truth.true_scores(case)
    if scenario not in FAULTS:
        return known
    inflation = above_guessing(truth.careless_score(case)) - above_guessing(truth.headline(known["truth"]))
    return known | {"inflation": inflation, "is_due": bool(may_be_due and inflation >= INFLATION)}


def verdict_on(scenario, case):
    try:
        report = audit(case, scenario.audits)
    except InputError as error:
        return {"refused": str(error)}
    result = report.to_dict()
    findings = [finding for finding in result["audits"] if finding["id"] in scenario.audits or not scenario.audits]
    verdict = {
        "shape": case.table.shape,
        "task": result["data"]["task"],
        "design": result["estimate"]["design"],
        "estimate": result["estimate"]["value"],
        "statuses": {finding["id"]: finding["status"] for finding in findings},
        "summaries": {finding["id"]: finding["summary"] for finding in findings if finding["status"] != "skipped"},
    }
    if scenario.audits == ("baseline",):
        verdict["p_value"] = findings[0]["measures"]["p_value"]["value"]
    if scenario in PENALTY:
        verdict["held_out"] = result["cohorts"][0]["metrics"][result["estimate"]["metric"]]["value"]
    if scenario in COVERAGE:
        verdict["intervals"] = {name: [found["low"], found["high"]] for name, found in result["metrics"].items()}
        verdict["corrected_t"] = truth.corrected_t(report.predictions)
    return verdict


class Journal:
    """A line of JSON for each dataset, so that none is worked out twice."""

    def __init__(self, path):
        path.touch()
        self.path = path
        self.lines = {line["number"]: line for line in map(json.loads, path.read_text().splitlines())}

    def entry(self, number, work_out):
        if number not in self.lines:
            text = json.dumps({"number": number} | work_out(number))
            with self.path.open("a") as file:
                print(text, file=file)
            self.lines[number] = json.loads(text)
        return self.lines[number]


def truths(scenario, seed, datasets, folder):
    """So many datasets as they come, and for a fault further ones that are due, until as many are."""
    journal = Journal(folder / f"{scenario.name}-{seed}-truths-{datasets}.jsonl")
    wanted = 2 * datasets if scenario in (SIGNAL, SOUND) else datasets
    missing = datasets if scenario in FAULTS else 0
    for number in count():
        if number >= wanted and missing <= 0:
            return
        known = journal.entry(number, lambda n: truth_of(scenario, case_of(scenario, seed, n), n >= wanted))
        missing -= known["is_due"]
        if number < wanted or known["is_due"]:
            yield known | {"is_unselected": number < wanted}


def outcomes(name, seed, datasets, folder):
    scenario, journal = SCENARIOS[name], Journal(folder / f"{name}-{seed}-verdicts.jsonl")
    # Small simulated tables draw many of scikit-learn's and pandas' warnings.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        return pd.DataFrame(
            known | journal.entry(known["number"], lambda n: verdict_on(scenario, case_of(scenario, seed, n)))
            for known in truths(scenario, seed, datasets, folder)
        )
