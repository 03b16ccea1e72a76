"""Are some rows copies of others, and what would splitting them add?"""

import numpy as np
import pandas as pd
from msgspec.structs import replace

from reportgen.audits.audit import Audit
from reportgen.audits.comparisons import leaky_split
from reportgen.dependence.copies import Copies
from reportgen.dependence.links import FEWEST_LINKS, FEWEST_LINKS_SHARE, joined, links_within
from reportgen.dependence.neighbour_distances import FEWEST_MEASUREMENTS
from reportgen.dependence.units import Merge
from reportgen.engine.study import Study
from reportgen.results import Finding, Measure, capitalised, counted, listed, percent

CITED = 3  # Layout.


def check(study: Study) -> Finding:
    found = study.design.dependence
    copies = found.copies
    assert copies is not None
    rows = np.arange(len(copies.original))
    distinct = int(joined(rows, np.hstack([links_within(copies.original), copies.near.links])).max()) + 1
    near = len(rows) - copies.repeats - distinct
    labels = pd.Series(study.target.values).groupby(copies.original).nunique()
    conflicts = int((labels > 1).sum())
    counts = {"rows": copies.repeats + near, "exact": copies.repeats, "near": near, "conflicts": conflicts}

    merge = found.merge("duplicates")
    detail = _detail(study, copies, conflicts)
    if merge and merge.joins:
        finding = _compared(study, merge, copies, near, detail)
    else:
        finding = Finding(status="pass", summary=_why_harmless(study, copies), detail=detail)
    finding = replace(finding, measures={key: Measure(count) for key, count in counts.items()} | finding.measures)
    return leaky_split.with_giant(finding, merge, "copies") if merge else finding


def _compared(study: Study, merge: Merge, copies: Copies, near: int, detail: str) -> Finding:
    bias, shared = leaky_split.bias_of(study, merge), leaky_split.crossing(study, merge)
    if copies.near.are_tight:
        kinds = listed(f"{count:,} {kind}" for count, kind in ((copies.repeats, "exact"), (near, "near")) if count)
        found, noun = f"include {kinds} copies of other rows", "copies"
    else:
        found, noun = f"fall into about {merge.after.count:,} tight groups, as replicates would", "similar rows"
        detail += " Grouping rows by similarity misses some replicates, so the estimate may still be too optimistic."
    scores = capitalised(bias.scores(f"with {noun} kept together"))
    return bias.finding(
        "duplicates",
        f"The {counted(len(merge.after.units), 'row')} {found}. {scores}",
        ignored=noun,
        advice=f"Find out where the {noun} come from. Remove them, or name their source with --group and keep them on "
        "one side of every split.",
        detail=f"{detail} In a {bias.split}, {percent(shared)} of test rows have a copy or a very similar row in "
        "training.",
        shared=shared,
    )


def _why_harmless(study: Study, copies: Copies) -> str:
    if not copies.repeats and not copies.sought_near:
        return "No row repeats another."
    if not copies.repeats and study.design.kind == "blocked":
        return (
            "No row repeats another. Similar rows lie next to each other, and the split into blocks keeps them "
            "together."
        )
    if not copies.repeats:
        outside = f" outside a row’s own {study.design.unit}" if study.design.unit != "row" else ""
        return f"No row repeats another, and there is no sign of near copies{outside}."
    repeats = f"{counted(copies.repeats, 'row')} of {len(copies.original):,} repeat{'s' if copies.repeats == 1 else ''}"
    units = study.design.units
    if (units == units[copies.original]).all():
        return (
            f"{repeats} the features of another row of the same {study.design.unit}, so the split keeps them together."
        )
    if copies.are_by_chance:
        return f"{repeats} the features of another row, as can happen by chance when features take few values."
    return f"{repeats} the features of another row, which is too few to affect the score."


def _detail(study: Study, copies: Copies, conflicts: int) -> str:
    sentences = []
    if copies.repeats and not copies.are_by_chance:
        later, first = study.dataset.positions[links_within(copies.original)[:, :CITED]]
        examples = listed(f"row {row:,} repeats row {other:,}" for row, other in zip(later, first, strict=True))
        sentences.append(f"{'For example, ' + examples if copies.repeats > CITED else examples.capitalize()}.")
        if conflicts:
            sentences.append(f"The outcome differs within {counted(conflicts, 'set')} of identical rows.")
    if not copies.sought_near and study.dataset.sequences.empty and study.dataset.pairs.empty:
        sentences.append("There are too few rows or finely measured features to look for near copies.")
    return " ".join(sentences)


AUDIT = Audit(
    id="duplicates",
    title="Duplicates",
    section="Data",
    question="Are some rows copies of others, and would splitting them inflate the score?",
    method="Finds identical rows. Coarse features repeat by chance, so it compares their number with that predicted "
    "from rows differing in one column. It finds near copies by a jump in nearest-neighbour distances, and unnamed "
    "replicates by tight clusters once the leading factors are down-weighted. The estimate keeps them together; the "
    "audit scores the model and a nearest neighbour with them split.",
    rule=f"{leaky_split.RULE} Fewer than {FEWEST_LINKS} copies, or under {FEWEST_LINKS_SHARE:.0%} of every class, are "
    "counted but not grouped. Warns when copies make up most of a class, so no split keeps them together.",
    limits=f"Near copies need {FEWEST_MEASUREMENTS} finely measured features, and must be clearly closer than other "
    "rows. True copies among coarse features cannot be told from chance. Sparse abundances, or many small natural "
    "clusters, can pass for replicates. Rows that differ only in excluded columns count as copies. Copies within one "
    "subject, pair or sequence belong to those audits. Unnamed subjects in a shuffled file are missed if their rows "
    "are barely closer than other rows, yet can still inflate a score.",
    check=check,
    ties_rows=True,
    needs=(leaky_split.SEARCHED,),
)
