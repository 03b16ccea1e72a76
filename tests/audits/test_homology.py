from functools import partial

import numpy as np
import pandas as pd
import pytest
from support import finding_of, public, simulated, study_of

from reportgen.audits import duplicates
from reportgen.audits.homology import AUDIT
from reportgen.dataset.sequences import BASES, RESIDUES
from reportgen.dependence import homology as relatives

homology_in = partial(finding_of, AUDIT, repeats=1)


def families(alphabet, count=60, size=4, mutated=0.05, length=100):
    """Each family has a random label."""
    random = np.random.default_rng(0)
    codes = np.repeat(random.integers(len(alphabet), size=(count, length)), size, axis=0)
    codes = np.where(random.random(codes.shape) < mutated, random.integers(len(alphabet), size=codes.shape), codes)
    sequences = ["".join(row) for row in np.array(alphabet)[codes]]
    return pd.DataFrame({"sequence": sequences, "y": np.repeat(random.integers(2, size=count), size)})


@pytest.mark.parametrize("alphabet", [BASES, RESIDUES])
def test_families_are_recovered_and_priced_once(alphabet):
    table = families(alphabet)
    study = study_of(pd.concat([table, table[:30]]), repeats=1)
    assert np.array_equal(study.design.units[:240], np.repeat(np.arange(60), 4))
    finding = AUDIT.run(study)
    assert (finding.status, duplicates.AUDIT.run(study).status) == ("avoided", "pass")
    assert finding.measures["gap"].value > 0.15
    assert finding.measures["repeats"].value == 30
    assert not any(sequence[:12] in str(finding) for sequence in table["sequence"])


def test_the_other_strand_is_the_same_sequence():
    table = families(BASES, size=1, length=300)
    other = table.assign(sequence=table["sequence"].str[::-1].str.translate(str.maketrans("ACGT", "TGCA")))
    units = study_of(pd.concat([table, other])).design.units
    assert np.array_equal(units, np.tile(np.arange(60), 2))


def test_a_large_family_is_chained_and_a_thinned_search_agrees(monkeypatch):
    monkeypatch.setattr(relatives, "MOST_KMERS", 30_000)
    assert study_of(families(BASES, count=12, size=25, length=300)).design.unit_count == 12


@pytest.mark.parametrize("alphabet", [BASES, RESIDUES])
def test_a_shared_motif_is_signal_and_not_descent(alphabet):
    table = families(alphabet, count=200, size=1, length=60)
    is_positive = table["y"] == 1
    table.loc[is_positive, "sequence"] = table["sequence"].str[:48] + "TATAATGCGCTA"
    study = study_of(table, repeats=1)
    assert (study.design.kind, AUDIT.run(study).status) == ("stratified", "pass")


def test_variants_of_one_protein_are_audited_with_a_warning():
    table = families(RESIDUES, count=1, size=200, mutated=0.02).assign(y=np.arange(200) % 2)
    study = study_of(table, repeats=1)
    assert study.design.unit_count > 100
    assert AUDIT.run(study).status == "warn"


def test_negatives_of_another_length_are_a_warning():
    table = families(RESIDUES, count=150, size=1)
    table.loc[table["y"] == 0, "sequence"] = table["sequence"].str[:40]
    finding = homology_in(table)
    assert (finding.status, finding.measures["length"].value) == ("warn", 1)


def test_missing_sequences_are_not_relatives():
    table = families(BASES, count=100, size=1)
    table.loc[:9, "sequence"] = None
    study = study_of(table, repeats=1)
    assert (study.design.unit_count, AUDIT.run(study).status) == (100, "pass")


def test_it_is_skipped_without_sequences():
    assert "--sequence" in homology_in(simulated()).summary


def test_antimicrobial_peptides_are_told_by_their_first_residue():
    study = study_of(public("amp_vs_uniprot.csv"), repeats=1)
    finding = AUDIT.run(study)
    assert pd.Series(study.design.units).groupby(study.dataset.sequences.iloc[:, 0].to_numpy()).nunique().max() == 1
    assert (finding.status, finding.measures["repeats"].value) == ("warn", 558)
    assert finding.measures["first_residue"].value == pytest.approx(0.797, abs=0.015)
    assert duplicates.AUDIT.run(study).status == "pass"


def test_promoters_are_learned_from_their_bases():
    study = study_of(public("promoters.data"), target="1", repeats=2)
    assert study.estimate.value == pytest.approx(0.9, abs=0.06)
    assert AUDIT.run(study).status in ("pass", "avoided")
