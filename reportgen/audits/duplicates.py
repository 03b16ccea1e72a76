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
from reportgen.results import Finding, Measure, counted, listed, percent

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
        finding = _priced(study, merge, copies, near, detail)
    else:
        finding = Finding(status="pass", summary=_why_harmless(study, copies), detail=detail)
    finding = replace(finding, measures={key: Measure(count) for key, count in counts.items()} | finding.measures)
    return leaky_split.with_giant(finding, merge, "copies") if merge else finding


def _priced(study: Study, merge: Merge, copies: Copies, near: int, detail: str) -> Finding:
    bias, shared = leaky_split.bias_of(study, merge), leaky_split.crossing(study, merge)
    if copies.near.are_tight:
        kinds = listed(f"{count:,} {kind}" for count, kind in ((copies.repeats, "exact"), (near, "near")) if count)
        found, noun = f"include {kinds} copies of others", "copies"
    else:
        found, noun = f"clump into about {merge.after.count:,} groups, as replicates do", "similar rows"
        detail += " Groups told by likeness alone miss some replicates, so the estimate may still be flattered."
    return bias.finding(
        "duplicates",
        f"The {counted(len(merge.after.units), 'row')} {found}, and {bias.scores(f'with {noun} kept together')}",
        ignored=noun,
        advice=f"Find out where the {noun} come from. Remove them, or name their source with --group and keep them on "
        "one side of every split.",
        detail=f"{detail} In a {bias.split}, {percent(shared)} of test rows have such a row in training.",
        shared=shared,
    )


def _why_harmless(study: Study, copies: Copies) -> str:
    if not copies.repeats and not copies.sought_near:
        return "No row repeats another."
    if not copies.repeats and study.design.kind == "blocked":
        return "No row repeats another. Rows that are merely alike lie together in the file, and blocks allow for that."
    if not copies.repeats:
        outside = f" outside a row’s own {study.design.unit}" if study.design.unit != "row" else ""
        return f"No row repeats another, and there is no sign of near copies{outside}."
    repeats = f"{counted(copies.repeats, 'row')} of {len(copies.original):,} repeat{'s' if copies.repeats == 1 else ''}"
    units = study.design.units
    if (units == units[copies.original]).all():
        return f"{repeats} the features of another row of the same {study.design.unit}, so no split parts them."
    if copies.are_by_chance:
        return f"{repeats} another’s features, as rows do by chance when features are this coarse or sparse."
    return f"{repeats} another’s features, but too few could cross a split to move the score."


def _detail(study: Study, copies: Copies, conflicts: int) -> str:
    sentences = []
    if copies.repeats and not copies.are_by_chance:
        later, first = study.dataset.positions[links_within(copies.original)[:, :CITED]]
        examples = listed(f"row {row:,} repeats row {other:,}" for row, other in zip(later, first, strict=True))
        sentences.append(f"{'For example, ' + examples if copies.repeats > CITED else examples.capitalize()}.")
        if conflicts:
            sentences.append(f"The target differs within {counted(conflicts, 'set')} of identical rows.")
    if not copies.sought_near and study.dataset.sequences.empty and study.dataset.pairs.empty:
        sentences.append("Near copies were not sought: there are too few rows or finely measured features to tell.")
    return " ".join(sentences)


AUDIT = Audit(
    id="duplicates",
    title="Duplicates",
    section="Data",
    question="Are some rows copies of others, and what would splitting them add?",
    method="Finds rows with identical features, and compares their number with what rows that differ in one column "
    "foresee, since coarse features repeat by chance. Finds near copies by a jump in the distances to a row’s "
    "neighbours, and unnamed replicates by neighbours that crowd once the table’s leading factors are damped. The "
    "estimate keeps them together; the audit scores the model and a nearest neighbour without that.",
    rule=f"{leaky_split.RULE} Fewer than {FEWEST_LINKS} copies, or under {FEWEST_LINKS_SHARE:.0%} of "
    "every class, are counted but not joined. Warns when copies make up most of a class, so that no split can hold "
    "them.",
    limits=f"Near copies need {FEWEST_MEASUREMENTS} finely measured features, and must be clearly closer than other "
    "rows. True copies among coarse features cannot be told from chance. Sparse abundances, or many small natural "
    "clusters, can pass for replicates. Rows that differ only in columns that are left out count as copies. Copies "
    "within one subject, pair or sequence are priced by those audits. Unnamed subjects in a shuffled file go unseen "
    "where their rows are hardly closer than strangers’, although they can still flatter a model.",
    check=check,
    ties_rows=True,
    needs=(leaky_split.SEARCHED,),
)
