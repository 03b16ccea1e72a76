"""Do related sequences cross the split, and can a trivial property tell the classes apart?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from msgspec.structs import replace

from reportgen.arrays import Floats
from reportgen.audits.audit import Audit, Need
from reportgen.audits.comparisons import leaky_split
from reportgen.dataset.sequences import BASES, RESIDUES, cleaned, is_nucleic, letter_shares
from reportgen.dependence.homology import SIMILARITIES
from reportgen.dependence.units import Merge
from reportgen.engine.engine import Trial
from reportgen.engine.study import Study
from reportgen.results import Dot, Finding, Measure, Table, capitalised, counted, number, percent, quoted

MOST_OF_THE_LEAD = 0.75  # Judgement: a trivial property that gives this much of the model's lead is a shortcut.
CLEAR_LEAD = 0.1  # Judgement: it must also beat guessing by this much.
FEWEST_ROWS_SCORED = 10  # Layout.
BANDS = {"identical": 2.0, "close": SIMILARITIES[1], "distant": SIMILARITIES[-1], "unrelated": 0.0}
"""By the least similarity to a training sequence. Identical sequences count as 2, above any share of k-mers."""


@dataclass(frozen=True)
class Trait:
    key: str
    name: str
    score: Measure
    is_shortcut: bool


NEEDS = (
    Need(
        lambda study: not study.dataset.sequences.empty,
        "No column holds DNA, RNA or protein sequences. If one does, name it with --sequence.",
    ),
    leaky_split.SEARCHED,
    Need(
        lambda study: bool(study.design.dependence.relatives),
        "The sequences are members of pairs, which the pairs audit holds out one by one.",
    ),
)


def check(study: Study) -> Finding:
    found, sequences = study.design.dependence, study.dataset.sequences

    merge = found.merge("homology")
    finding = _compared(study, merge) if merge and merge.joins else Finding(status="pass", summary=_unrelated(study))
    columns = [some.column for some in found.relatives]
    traits = _traits(study, [cleaned(sequences[column]) for column in columns])
    rows = [[f"{capitalised(trait.name)} alone", "all", trait.score.text(), trait.score.interval()] for trait in traits]
    caption = f"{capitalised(study.metric.label)} from simple properties of the sequences"
    if merge and merge.joins:
        rows += _by_similarity(study, merge)
        caption += (
            ", and for the model by similarity to the nearest training sequence, in a split that ignores homology"
        )
    repeats = sum(some.identical.shape[1] for some in found.relatives)
    finding = replace(
        finding,
        columns=columns,
        measures=finding.measures | {trait.key: trait.score for trait in traits} | {"repeats": Measure(repeats)},
        figures=[],
        tables=[Table(f"{caption}.", ["Predictor or subset", "Rows", "Score", "95% CI"], rows)],
    )
    finding = _with_shortcut(study, finding, [trait for trait in traits if trait.is_shortcut])
    return leaky_split.with_giant(finding, merge, "related sequences") if merge else finding


def _unrelated(study: Study) -> str:
    found = study.design.dependence
    if any(some.identical.size or some.similar.size for some in found.relatives):
        return "Some sequences resemble each other, but too few to affect the score."
    return f"None of the {counted(len(study.design.rows), 'sequence')} repeats or closely resembles another."


def _compared(study: Study, merge: Merge) -> Finding:
    bias, shared = leaky_split.bias_of(study, merge), leaky_split.crossing(study, merge)
    return bias.finding(
        "homology",
        f"The {counted(len(merge.after.units), 'sequence')} fall into {counted(merge.after.count, 'cluster')} of "
        "relatives. " + capitalised(bias.scores("on unseen clusters")),
        ignored="homology",
        advice="Cluster the sequences before splitting, and give the tool and the threshold in the paper.",
        detail=f"In a {bias.split}, {percent(shared)} of test rows have a sequence of their cluster in training.",
        shared=shared,
        clusters=merge.after.count,
    )


def _by_similarity(study: Study, merge: Merge) -> list[list[str]]:
    ignoring = study.on(study.design.regrouped(merge.before.unit, merge.before.units))
    fold_of = np.zeros(len(merge.after.units), dtype=np.intp)
    for place, fold in enumerate(ignoring.design.splits[0]):
        fold_of[fold.test] = place
    nearest = np.zeros(len(fold_of))
    for some in study.design.dependence.relatives:
        nearest = np.maximum(nearest, some.nearest_across(fold_of, identical=BANDS["identical"]))
    band = np.searchsorted(-np.array(list(BANDS.values())), -nearest)
    (predictions,) = ignoring.predict(Trial(study.model, ignoring.design.splits[:1]))
    rows = []
    for place, name in enumerate(BANDS):
        if len(members := np.flatnonzero(band == place)) >= FEWEST_ROWS_SCORED:
            among, cells = predictions.among(members), ["–", ""]
            if np.isfinite(study.metric.value(among)):
                score = study.on(study.design.regrouped("cluster", merge.after.units).among(members)).score(among)
                cells = [score.text(), score.interval()]
            rows.append([f"Nearest sequence is {name}", f"{len(members):,}", *cells])
    return rows


def _traits(study: Study, texts: list[pd.Series]) -> list[Trait]:
    """What the default model scores from each property alone. Composition is often the biology, so is never blamed."""
    alphabets = [BASES if is_nucleic(text) else RESIDUES for text in texts]
    lengths = np.column_stack([np.log1p(text.str.len().to_numpy(dtype=float)) for text in texts])

    def shares(letters: int | None) -> Floats:
        return np.hstack([letter_shares(t.str[:letters], a) for t, a in zip(texts, alphabets, strict=True)])

    first = "first base" if alphabets[0] == BASES else "first residue"
    properties = {"length": ("length", np.hstack([lengths, lengths**2]))} if np.ptp(lengths, axis=0).any() else {}
    properties |= {"first_residue": (first, shares(1)), "composition": ("composition", shares(None))}
    trials = [Trial(study.default_model, study.design.splits, features) for _, features in properties.values()]
    guessed = study.dummy[1]
    lead = study.gap(study.predictions, guessed).value
    traits = []
    for (key, (name, _)), predictions in zip(properties.items(), study.predict(*trials), strict=True):
        own = study.gap(predictions, guessed, CLEAR_LEAD)
        is_shortcut = key != "composition" and own.counts and own.value >= MOST_OF_THE_LEAD * lead
        traits.append(Trait(key, name, study.score(predictions), is_shortcut))
    return traits


def _with_shortcut(study: Study, finding: Finding, shortcuts: list[Trait]) -> Finding:
    if not shortcuts:
        return finding
    best = max(shortcuts, key=lambda trait: study.metric.sign * trait.score.value)

    summary = (
        f"The outcome may reflect how the sequences were collected: their {best.name} alone scores "
        f"{number(best.score.value, study.estimate.digits)}, against {study.estimate.text()} for the model."
    )
    is_trap = finding.status == "avoided"
    return replace(
        finding,
        status="warn",
        causes=[best.key],
        summary=f"{summary} {finding.summary}" if is_trap else summary,
        detail=finding.detail if is_trap else f"{finding.summary} {finding.detail}".strip(),
        advice=f"Unless the {best.name} is the biology in question, match the sequences for it. "
        f"{finding.advice}".strip(),
        rungs=[*finding.rungs, Dot(f"The {best.name} of {quoted(finding.columns[0])} alone", best.score, "alert")],
    )


AUDIT = Audit(
    id="homology",
    title="Related sequences",
    section="Data",
    question="Do related sequences cross the split, and can a trivial property predict the outcome?",
    method=f"Links sequences that share {SIMILARITIES[-1]:.0%} of their k-mers and more than chance would give, on "
    "either strand for DNA. The estimate keeps each cluster whole; the audit scores the model and a nearest neighbour "
    "with clusters split. Scoring length, first residue and composition alone reveals artificial negatives.",
    rule=f"{leaky_split.RULE} Warns when length or first residue alone beats guessing by {CLEAR_LEAD} and gives "
    f"{MOST_OF_THE_LEAD:.0%} of the model’s gain over guessing, or when one cluster holds most of a class.",
    limits="In sequences of 100 letters or more, shared k-mers find nearly all relatives at 90% identity in DNA and "
    "70% in protein, and over half at 80% and 60%. For remote homologues, cluster with an aligner and pass the "
    "clusters to --group. Length can be real biology. Members of pairs are not clustered.",
    check=check,
    causes=("length", "first_residue"),
    ties_rows=True,
    needs=NEEDS,
)
