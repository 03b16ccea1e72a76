"""The outcomes as Markdown tables. `found` holds a frame of outcomes for each scenario's name."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.markdown import markdown
from benchmarks.scoreboard import truth
from benchmarks.scoreboard.coverage import COVERAGE
from benchmarks.scoreboard.faults import FAULTS
from benchmarks.scoreboard.honest import HONEST, SOUND
from benchmarks.scoreboard.lookalikes import CAN_FAIL, LEAK_AUDITS, LOOKALIKES
from benchmarks.scoreboard.penalty import PENALTY
from benchmarks.scoreboard.skill import NULLS, SIGNAL
from benchmarks.scoreboard.trials import ENOUGH_UNITS, INFLATION, above_guessing

FALSE_FAILS, FALSE_ALARMS, FLAGGED, ERROR, COVERED, WIDTH, FALSE_SKILL = 0.02, 0.05, 0.95, 0.03, 0.92, 1.3, 0.07
"""The targets."""
ALARMS, FLAGS = ("warn", "fail"), ("avoided", "open", "warn", "fail")
METRICS = {"balanced_accuracy": "Balanced accuracy", "roc_auc": "ROC AUC", "r2": "R²"}
INFLATIONS = {"under 0.03": -np.inf, "0.03 to 0.10": 0.03, "0.10 to 0.20": INFLATION, "0.20 or more": 0.2}
UNITS = {"under 50": 0, "50 to 99": 50, "100 to 299": ENOUGH_UNITS, "300 or more": 300}
TRUE_AUCS = {"under 0.60": 0, "0.60 to 0.70": 0.6, "0.70 to 0.80": 0.7, "0.80 or more": 0.8}


@dataclass(frozen=True)
class Check:
    """A figure with its 95% interval. It misses its target when it is outside the range, whatever the interval."""

    value: float
    target: tuple[float, float]
    text: str

    @classmethod
    def rate(cls, events, at_least=0.0, at_most=1.0):
        hits, count = int(np.sum(events)), len(events)
        low, high = stats.binomtest(hits, count).proportion_ci(method="exact")
        text = f"{hits / count:.1%} ({100 * low:.1f} to {100 * high:.1f}) of {count:,}"
        return cls(hits / count, (at_least, at_most), text)

    @classmethod
    def mean(cls, values, within):
        mean, margin = values.mean(), stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
        text = f"{mean:+.3f} ({mean - margin:+.3f} to {mean + margin:+.3f}) of {len(values):,}".replace("-", "−")
        return cls(mean, (-within, within), text)

    @property
    def is_missed(self):
        return not self.target[0] <= self.value <= self.target[1]

    def __str__(self):
        return f"**{self.text}: missed**" if self.is_missed else self.text


def audited(outcomes):
    return outcomes[outcomes["statuses"].notna()]


def says(outcomes, statuses, audits=CAN_FAIL):
    return np.array([any(own.get(audit) in statuses for audit in audits) for own in outcomes["statuses"]], dtype=bool)


def flagged(outcomes, scenario):
    return says(outcomes, FLAGS, scenario.audits)


def clean(found):
    tables = {scenario.title: audited(found[scenario.name]) for scenario in LOOKALIKES if scenario.name in found}
    return [
        {
            "Lookalike": title,
            "Any fail": Check.rate(says(outcomes, ["fail"]), at_most=FALSE_FAILS),
            "Any warn or fail from the six": Check.rate(says(outcomes, ALARMS, LEAK_AUDITS), at_most=FALSE_ALARMS),
            "Any open from the six": says(outcomes, ["open"], LEAK_AUDITS).sum(),
            "Any avoided from the six": says(outcomes, ["avoided"], LEAK_AUDITS).sum(),
        }
        for title, outcomes in (tables | {"All": pd.concat(tables.values())} if tables else {}).items()
    ]


def blamed(found):
    rows = []
    for scenario, outcomes in _among([SOUND, *HONEST], found):
        alarms = [[audit for audit, status in own.items() if status in ALARMS] for own in outcomes["statuses"]]
        counts = Counter(audit for own in alarms for audit in own)
        rows.append(
            {
                "Study": scenario.title,
                "Audits run": ", ".join(scenario.audits) or "all",
                "Any warn or fail": Check.rate(list(map(bool, alarms)), at_most=FALSE_ALARMS),
                "From": ", ".join(f"{audit} {count}" for audit, count in counts.most_common()),
            }
        )
    return rows


def penalties(found):
    return [
        {
            "Metric": METRICS["r2" if outcomes["task"].iloc[0] == "regression" else "balanced_accuracy"],
            "Setting": scenario.title,
            "Best in hindsight": f"{outcomes['best'].mean():.2f}".replace("-", "−"),
            "Stand-in less that": Check.mean(outcomes["held_out"] - outcomes["best"], ERROR),
        }
        for scenario, outcomes in _among(PENALTY, found)
    ]


def detection(found):
    rows = []
    for scenario, outcomes in _among(FAULTS, found):
        due = outcomes[outcomes["is_due"]]
        rate = Check.rate(flagged(due, scenario), at_least=FLAGGED)
        rows.append({"Fault": scenario.title, "Audit": " or ".join(scenario.audits), "Flagged": rate})
    if nulls := [outcomes[outcomes["units"] >= ENOUGH_UNITS] for _, outcomes in _among(NULLS, found)]:
        rate = Check.rate(says(pd.concat(nulls), FLAGS, ["baseline"]), at_least=FLAGGED)
        rows.append({"Fault": "No signal (open counts)", "Audit": "baseline", "Flagged": rate})
    return rows


def pooled(found):
    """Over all kinds, where few datasets leave each kind's own rate unsure."""
    due = [flagged(outcomes[outcomes["is_due"]], scenario) for scenario, outcomes in _among(FAULTS, found)]
    covers = [
        [
            row.intervals[metric][0] <= true <= row.intervals[metric][1]
            for row in own.itertuples()
            for metric, true in row.truth.items()
            if metric != "roc_auc"
        ]
        for _, own in _among(COVERAGE, found)
    ]
    honest = [says(outcomes, ALARMS, scenario.audits) for scenario, outcomes in _among(HONEST, found)]
    skill = [outcomes["p_value"] < 0.05 for _, outcomes in _among(NULLS, found)]
    rates = {
        "A large fault is flagged": (due, {"at_least": FLAGGED}),
        "An honest study gets a warn or fail": (honest, {"at_most": FALSE_ALARMS}),
        "The headline’s interval covers the true score": (covers, {"at_least": COVERED}),
        "p < 0.05 without signal": (skill, {"at_most": FALSE_SKILL}),
    }
    return [
        {"Measure": name, "Over all kinds": Check.rate(np.concatenate(events), **target)}
        for name, (events, target) in rates.items()
        if events
    ]


def errors(found):
    rows = []
    for scenario, outcomes in _among([fault for fault in FAULTS if fault.is_handled], found):
        drawn = outcomes[outcomes["is_unselected"]]
        error = above_guessing(drawn["estimate"]) - above_guessing(drawn["truth"].map(truth.headline))
        careless = f"{drawn['inflation'].mean():+.3f}".replace("-", "−")
        rows.append({"Dependence": scenario.title, "Headline": Check.mean(error, ERROR), "Random split": careless})
    return rows


def coverage(found):
    rows = []
    for metric, label in METRICS.items():
        for scenario, outcomes in _among(COVERAGE, found):
            if metric not in outcomes["truth"].iloc[0]:
                continue
            true, ours, other = (
                np.array([own[metric] for own in outcomes[name]]) for name in ("truth", "intervals", "corrected_t")
            )
            covers, other_covers = ((ends[:, 0] <= true) & (true <= ends[:, 1]) for ends in (ours, other))
            ratio = np.diff(ours).mean() / np.nanmean(np.diff(other))
            # The width is a target only where the other interval earns its own.
            limit = WIDTH if other_covers.mean() >= COVERED else np.inf
            rows.append(
                {
                    "Metric": label,
                    "Setting": scenario.title,
                    "True score": f"{true.mean():.2f}".replace("-", "−"),
                    "Covered": Check.rate(covers, at_least=COVERED),
                    "By corrected t": f"{other_covers.mean():.1%}",
                    "Width ratio": Check(ratio, (0, limit), f"{ratio:.2f}"),
                }
            )
    return rows


def false_skill(found):
    return [
        {
            "Design": scenario.title,
            "Tables that got it": f"{np.mean(outcomes['design'] == scenario.title):.0%}",
            "p < 0.05": Check.rate(outcomes["p_value"] < 0.05, at_most=FALSE_SKILL),
        }
        for scenario, outcomes in _among(NULLS, found)
    ]


def by_inflation(found):
    return [
        {"Fault": scenario.title} | _by_band(flagged(outcomes, scenario), outcomes["inflation"], INFLATIONS)
        for scenario, outcomes in _among(FAULTS, found)
    ]


def by_units(found):
    large = [(scenario, outcomes[outcomes["inflation"] >= INFLATION]) for scenario, outcomes in _among(FAULTS, found)]
    return [
        {"Fault": scenario.title} | _by_band(flagged(outcomes, scenario), outcomes["units"], UNITS)
        for scenario, outcomes in large
    ]


def power(found):
    rows = []
    for _, outcomes in _among([SIGNAL], found):
        bands = _bands(outcomes["truth"].str.get("roc_auc"), TRUE_AUCS)
        for band in TRUE_AUCS:
            own = outcomes[bands == band]
            rows.append({"True ROC AUC": band} | _by_band(own["p_value"] < 0.05, own["units"], UNITS))
    return rows


def sample(found):
    everything = pd.concat(found.values())
    done = audited(everything)
    rows, columns = np.array(done["shape"].tolist()).T
    counts = {
        "Audited": len(done),
        **{task.capitalize(): np.sum(done["task"] == task) for task in ("binary", "multiclass", "regression")},
        "With a forest": np.sum(done["model"] == "forest"),
        "Refused as input": everything["refused"].count() if "refused" in everything else 0,
        "An audit crashed": sum("error" in own.values() for own in done["statuses"]),
    }
    sizes = {"Rows": rows, "Columns": columns}
    return [
        {name: f"{count:,}" for name, count in counts.items()}
        | {name: f"{own.min():,} to {own.max():,}, median {np.median(own):.0f}" for name, own in sizes.items()}
    ]


def targets(found):
    def line(measure, target, rows, column):
        checks = [row[column] for row in rows]
        ends = sorted(check.value for check in checks)
        style = {"Headline": "+.3f", "Stand-in less that": "+.3f", "Width ratio": ".2f"}.get(column, ".1%")
        missed = sum(check.is_missed for check in checks)
        return {
            "Measure": measure,
            "Target": target,
            "Measured": checks[0].text
            if len(checks) == 1
            else f"{ends[0]:{style}} to {ends[-1]:{style}}".replace("-", "−"),
            "Verdict": f"**missed** in {missed} of {len(checks)}" if missed else "met",
        }

    overall, intervals = clean(found)[-1:], coverage(found)
    widths = [row for row in intervals if row["Width ratio"].target[1] == WIDTH]
    sound = [row for row in blamed(found) if row["Study"] == SOUND.title]
    honest = [row for row in blamed(found) if row["Study"] != SOUND.title]
    lines = [
        ("A clean table gets a fail other than baseline’s", f"≤ {FALSE_FAILS:.0%}", overall, "Any fail"),
        ("… or a warn or fail from the six", f"≤ {FALSE_ALARMS:.0%}", overall, "Any warn or fail from the six"),
        ("A sound table gets a warn or fail from any audit", f"≤ {FALSE_ALARMS:.0%}", sound, "Any warn or fail"),
        ("An honest study gets a warn or fail, by kind", f"≤ {FALSE_ALARMS:.0%}", honest, "Any warn or fail"),
        (
            "The stand-in against the best penalty, by setting",
            f"within {ERROR}",
            penalties(found),
            "Stand-in less that",
        ),
        ("A large fault is flagged, by kind", f"≥ {FLAGGED:.0%}", detection(found), "Flagged"),
        ("The headline’s mean error, by kind of dependence", f"within {ERROR}", errors(found), "Headline"),
        ("95% intervals cover the true score, by setting", f"≥ {COVERED:.0%}", intervals, "Covered"),
        ("… and their width over corrected t’s, where that covers", f"≤ {WIDTH}", widths, "Width ratio"),
        ("p < 0.05 without signal, by design", f"≤ {FALSE_SKILL:.0%}", false_skill(found), "p < 0.05"),
    ]
    return [line(*parts) for parts in lines if parts[2]]


def _among(scenarios, found):
    return [(scenario, audited(found[scenario.name])) for scenario in scenarios if scenario.name in found]


def _bands(values, starts):
    return np.array(list(starts))[np.searchsorted(list(starts.values()), values, side="right") - 1]


def _by_band(events, values, starts):
    bands = _bands(values, starts)
    parts = {band: events[bands == band] for band in starts}
    return {band: f"{own.mean():.0%} of {len(own)}" if len(own) else "–" for band, own in parts.items()}


TABLES = {
    "Targets": targets,
    "Pooled rates": pooled,
    "Datasets": sample,
    "False alarms on clean tables": clean,
    "Sound and honest studies that are blamed": blamed,
    "The stand-in’s penalty": penalties,
    f"Faults that add {INFLATION:.2f} or more, given {ENOUGH_UNITS} or more units": detection,
    "Mean error against the true score": errors,
    "Coverage of 95% intervals": coverage,
    "The permutation test without signal": false_skill,
    "Faults flagged, by what they add to the score, at any number of units": by_inflation,
    f"Faults that add {INFLATION:.2f} or more, by number of units": by_units,
    "Real signal that baseline finds (p < 0.05), by number of rows": power,
}


def scoreboard(found):
    return "\n\n".join(markdown(title, rows) for title, table in TABLES.items() if (rows := table(found)))
