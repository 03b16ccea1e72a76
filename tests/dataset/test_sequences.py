import numpy as np
import pandas as pd
import pytest

from reportgen.dataset.sequences import RESIDUES, is_sequence, kmer_features


def strings(letters, length, count=40, name="s"):
    random = np.random.default_rng(0)
    return pd.Series(["".join(random.choice(list(letters), length)) for _ in range(count)], name=name)


@pytest.mark.parametrize(
    "column", [strings("ACGT", 30), "\t" + strings("acgu", 12), strings(RESIDUES, 9), strings("ACGT-", 40)]
)
def test_dna_rna_and_protein_are_sequences(column):
    assert is_sequence(column)


@pytest.mark.parametrize(
    "column",
    [
        strings("ABCDEFGHIJKLMNOPQRSTUVWXYZ", 12),
        strings("0123456789abcdef", 32),
        strings("ACGT", 2),
        strings("ACGT", 16, name="cell_barcode"),
        strings("CN", 20) + "(=O)",
        pd.Series(
            ["Johnson", "Williams", "Anderson", "Martinez", "Thompson", "Robinson", "Mitchell", "Campbell", "Stewart"]
        ),
        pd.Series(["married", "single", "separated"] * 20),
        pd.Series(range(50)),
        pd.Series([None] * 50),
    ],
)
def test_other_text_is_not(column):
    assert not is_sequence(column)


def test_shares_are_counted_within_each_sequence():
    features = kmer_features(pd.Series(["AACG", "uuNa", None], name="s", index=[5, 6, 7]))
    assert features.loc[5, ["s: share of A", "s: share of AA", "s: share of ACG"]].tolist() == [1 / 2, 1 / 3, 1 / 2]
    assert features.loc[6, ["s: share of TT", "s: share of GT", "s: T at 1", "s: A at 3"]].tolist() == [1, 0, 1, 0]
    assert features.loc[7].isna().all()


def test_a_held_out_column_gets_the_training_columns():
    training = strings(RESIDUES, 9)
    held_out = kmer_features(pd.Series(["ACCA", training[0]], name="s"), like=training)
    assert held_out.iloc[1].equals(kmer_features(training).iloc[0])
