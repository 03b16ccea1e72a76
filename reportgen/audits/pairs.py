"""Does the score hold for pairs whose members are new?"""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Integers, Labels
from reportgen.audits.audit import Audit, Need, skipped
from reportgen.audits.comparisons import leaky_split
from reportgen.dataset.targets.target import Target
from reportgen.dependence.units import pair_members
from reportgen.designs.design import Design, Fold
from reportgen.engine.engine import Trial
from reportgen.engine.study import Study
from reportgen.predictors.steps import STANDARDISE, Step
from reportgen.results import Dot, Dots, Figure, Finding, Gap, Measure
from reportgen.results.phrases import capitalised, counted, listed, number, percent, quoted
from reportgen.scoring import Predictions, intervals

FEWEST_MEMBERS = 4  # Judgement: fewer leave too little to train on once one is held out.
CASES = {"new_first": (0,), "new_second": (1,), "both_new": (0, 1)}
"""Which of the two columns hold members that training must not see."""
ADVICE = (
    "The estimate holds for new pairs of known members. If the model is meant for new members, report the score for "
    "those."
)


@dataclass(frozen=True)
class HeldOutMembers:
    key: str
    label: str
    score: Measure
    gap: Gap


PAIRS = Need(
    lambda study: not study.dataset.pairs.empty,
    "No pairs were named. If each row is a pair, such as a drug and a protein, name the two columns with --pair.",
)


def check(whole: Study) -> Finding:
    names = [str(name) for name in whole.dataset.pairs.columns]
    study = whole.on(whole.design.unordered()).for_comparisons()
    members = pair_members(whole.dataset.pairs)
    cases = [case for key in CASES if (case := _case(study, members, key, names))]
    if not cases:
        return skipped(
            f"Testing on new members needs at least {FEWEST_MEMBERS} in a column, with each class spread over several."
        )

    averages = _by_average_outcomes(study, members)
    seen, frequency = study.estimate, study.score(averages)
    shared = _both_seen(study.design, members)
    scores = listed(f"{number(case.score.value, seen.digits)} for {case.label}" for case in cases)
    falls = any(case.gap.counts for case in cases)
    # Few members make a wide interval, so a fall seldom counts even where members plainly bear on the outcome.
    may_fall = study.gap(averages, study.dummy[1]).counts and any(case.gap.value >= case.gap.limit for case in cases)
    is_warned, known = falls or may_fall, f"{seen.text()} when members may also be in training"
    if falls:
        summary = f"The model does worse on pairs with a new member: {study.metric.label} is {known}, but {scores}."
    elif may_fall:
        summary = "The model may do worse on pairs with a new member: "
        summary += f"{study.metric.label} is {known}, against {scores}."
    else:
        summary = f"New members do not clearly lower the score, which is {known}, against {scores}."
    counts = [f"{len(np.unique(side)):,} values of {quoted(name)}" for side, name in zip(members.T, names, strict=True)]
    detail = (
        f"The pairs are made of {listed(counts)}. In the estimate, {percent(shared)} of test pairs have both members "
        f"in training. A rule that uses only each member’s average outcome, and no features, scores {frequency.text()}."
    )
    measures = {"both_seen": seen, "frequency": frequency, "shared": Measure(shared)}
    for case in cases:
        measures |= {case.key: case.score, f"{case.key}_gap": case.gap.plain()}
    rungs = [Dot(f"Harder test: {case.label}", case.score, "main" if case.gap.counts else "muted") for case in cases]
    if (merge := whole.design.dependence.merge("pairs")) and merge.joins:
        bias = leaky_split.bias_of(whole, merge)
        detail += (
            f" {counted(merge.joins, 'row repeats', 'rows repeat')} a pair, and the estimate keeps repeats together. "
            f"{capitalised(bias.scores('with repeats kept together'))}"
        )
        measures |= {"repeated": Measure(merge.joins), "stratified": bias.own.leaky, "gap": bias.own.gap.plain()}
        if bias.own.gap.counts:
            rungs += [bias.rung("repeated pairs")]
        if bias.is_trap and not is_warned:
            summary += (
                f" The estimate keeps repeated pairs together, whereas a {bias.split} scores {bias.own.leaky.text()}."
            )
    else:
        bias = None
    dots = [Dot("Members may be in training", seen), *(Dot(capitalised(c.label), c.score) for c in cases)]
    time = " Time is ignored here." if whole.design.splitter.is_ordered else ""
    caption = (
        "Scores with 95% confidence intervals as members are held out of training, and for a rule that knows only each "
    )
    caption += f"member’s average outcome.{time}{study.reduction(whole)}"
    chart = Dots(capitalised(study.metric.label), [*dots, Dot("Members’ average outcomes alone", frequency, "muted")])
    return Finding(
        status="warn" if is_warned else "avoided" if bias and bias.is_trap else "pass",
        summary=summary,
        detail=detail,
        advice=ADVICE if is_warned else "",
        columns=names,
        measures=measures,
        rungs=rungs,
        figures=[Figure("pairs", caption, [chart])],
    )


def _case(study: Study, members: Integers, key: str, names: list[str]) -> HeldOutMembers | None:
    """Park and Marcotte's classes of test pair. The interval counts members, as all pairs of one err alike."""
    sides, design = list(CASES[key]), study.design
    counts = [len(np.unique(members[design.rows, side])) for side in sides]
    if min(counts) < FEWEST_MEMBERS:
        return None
    by_member = study.on(design.regrouped("member", members[:, sides[int(np.argmin(counts))]]))
    # Both members new takes the square of the folds, which leaves little to gain from repeats.
    repeats = [_new_member_folds(design, members, sides, r) for r in range(design.repeats if len(sides) == 1 else 1)]
    if not all(repeats):
        return None
    (predictions,) = study.predict(Trial(study.model, repeats))
    if not np.isfinite(study.metric.value(predictions)):
        return None
    label = f"a new {quoted(names[sides[0]])}" if len(sides) == 1 else "two new members"
    return HeldOutMembers(key, label, by_member.score(predictions), by_member.gap(study.predictions, predictions))


def _new_member_folds(design: Design, members: Integers, sides: list[int], repeat: int) -> list[Fold]:
    """Empty if some fold would have nothing to learn from."""
    members = members[design.rows]
    fold_of = np.zeros(members.max() + 1, dtype=np.intp)
    for side in sides:
        own = design.random(f"members {side}", repeat).permutation(pd.unique(members[design.order, side]))
        fold_of[own] = np.arange(len(own)) % design.folds
    folds = []
    for tested in product(range(design.folds), repeat=len(sides)):
        if (is_test := (fold_of[members[:, sides]] == tested).all(axis=1)).any():
            shares_a_member = np.isin(members, members[is_test][:, sides]).any(axis=1)
            folds.append(design.holding_out(is_test, may_train=np.asarray(~shares_a_member)))
    return folds if all(len(fold.train) >= FEWEST_MEMBERS for fold in folds) else []


def _both_seen(design: Design, members: Integers) -> float:
    seen = [np.isin(members[fold.test], members[fold.train]).all(axis=1) for fold in design.splits[0]]
    return float(np.concatenate(seen).mean())


class _AverageOutcomes:
    """Each member's mean outcome over its other training pairs, shrunk by one pair towards the overall mean."""

    def __init__(self, members: int, target: Target) -> None:
        self.sums, self.counts = np.zeros((members, target.columns.shape[1])), np.zeros((members, 1))
        self.target = replace(target, values=target.values[:0])

    def fit_transform(self, members: Integers, labels: Labels) -> Floats:
        outcomes = self.target.as_columns(labels)
        outcomes = (outcomes - outcomes.mean(axis=0))[:, None]
        np.add.at(self.sums, members, outcomes)
        np.add.at(self.counts, members, 1)
        return np.reshape((self.sums[members] - outcomes) / self.counts[members], (len(members), -1))

    def transform(self, members: Integers) -> Floats:
        return np.reshape(self.sums[members] / (self.counts[members] + 1), (len(members), -1))


def _by_average_outcomes(study: Study, members: Integers) -> Predictions:
    averages = Step("average outcomes", _AverageOutcomes(members.max() + 1, study.target))
    model = replace(study.default_model.with_steps(averages, *STANDARDISE), name="members’ average outcomes")
    return study.predict(Trial(model, study.design.splits, members))[0]


AUDIT = Audit(
    id="pairs",
    title="Pairs",
    section="Data",
    question="Does the score hold for pairs whose members are new?",
    method="With --pair, holds out the members of one column, of the other and of both (Park and Marcotte), and scores "
    "a rule that knows only each member’s average outcome. The estimate keeps repeated pairs together, but members may "
    "cross folds. Where both columns name the same kind of thing, a member is held out of both.",
    rule=f"Warns when new members lower the score by at least {intervals.MATTERS}, with an interval over members that "
    "excludes zero, or with a wider one if the members’ average outcomes clearly beat guessing. Otherwise it is "
    "avoided when splitting repeated pairs would inflate the score.",
    limits="Pairs are never inferred. A new member may still be a close relative of a known one. Holding out both "
    "members leaves about two thirds of the rows to train on, which costs a little by itself. A model that knows only "
    "members’ names falls to chance when both are new.",
    check=check,
    needs=(PAIRS,),
)
