"""Public tables, and what a report on each should say. None of the files is part of the project.

Which are flawed or sound is model-labelled, from their documentation. The reference scores are balanced accuracies from
plain scikit-learn with one seed, good to about 0.03.
"""

from dataclasses import dataclass, field

LEAK, SUBJECTS, SITES = ("target_leakage",), ("groups",), ("confounding",)


@dataclass(frozen=True)
class Table:
    file: str
    credit: str
    target: str | None
    options: dict = field(default_factory=dict)
    flaw: str = ""
    audits: tuple[str, ...] = ()
    """Those that must name the flaw."""
    reference: float | None = None
    """The score without the flaw, where the table allows one."""
    known: tuple[str, ...] = ()
    """In a sound table, the audits whose warning is true of it."""
    files: dict = field(default_factory=dict)
    """The options that name other files."""


def flawed(file, credit, target, flaw, audits, reference=None, **options):
    return Table(file, credit, target, options, flaw, audits, reference)


def sound(file, credit, target, *known, **options):
    return Table(file, credit, target, options, known=known)


FLAWED = [
    flawed("support2.csv.gz", "Knaus et al. 1995", "hospdead", "Several columns follow the outcome", LEAK, 0.80),
    flawed("bace.csv.gz", "Subramanian et al. 2016", "Class", "The class is a column cut at 7", LEAK, 0.775),
    flawed(
        "obesity.csv",
        "Palechor and de la Hoz Manotas 2019",
        "NObeyesdad",
        "SMOTE, and a label made from two columns",
        ("traces", *LEAK),
        0.61,
    ),
    flawed("gbsg.csv", "German Breast Cancer Study Group", "status", "Follow-up time", LEAK, 0.64),
    flawed("heart_failure.csv", "Ahmad et al. 2017", "DEATH_EVENT", "Follow-up time", LEAK, 0.67),
    flawed("thyroid.csv", "Borzooei and Tarokhian 2023", "Recurred", "A response to treatment", LEAK, 0.87),
    flawed("sakar2013.txt", "Sakar et al. 2013", "29", "Subjects, and a severity score", SUBJECTS + LEAK, 0.47),
    flawed("wuhan.xlsx", "Yan et al. 2020", "outcome", "Patients in merged cells", SUBJECTS),
    flawed("parkinsons.data", "Little et al. 2009", "status", "Subjects inside a name", SUBJECTS, 0.65),
    flawed("t2d_cohorts.csv.gz", "Qin et al. 2012; Karlsson et al. 2013", "disease", "Three cohorts", SITES, 0.51),
    flawed(
        "heart_four_hospitals.csv",
        "Detrano et al. 1989",
        "HeartDisease",
        "Four hospitals",
        SITES,
        0.73,
        positive=["1", "2", "3", "4"],
    ),
    flawed("lung_kaggle.csv", "Origin unknown", "Level", "153 distinct rows of 1,000", ("duplicates",)),
    flawed("heart_kaggle_1025.csv", "After Detrano et al. 1989", "target", "723 copies", ("duplicates",), 0.82),
    flawed("eeg_eye_state.csv", "Rösler and Suendermann 2013", "class", "One recording", ("order",), 0.46),
]
SOUND = [
    sound("saheart.csv", "Rousseauw et al. 1983", "chd"),
    sound("coimbra.csv", "Patrício et al. 2018", "Classification"),
    sound("icu.csv", "R’s Stat2Data", "Survive"),
    sound("ischemic_stroke.csv", "Kuhn and Johnson", "stroke"),
    sound("ad_data.csv.gz", "Craig-Schapiro et al. 2011", "Class"),
    sound("babies.csv", "Child Health and Development Studies", "bwt"),
    sound("cirrhosis.csv.gz", "Qin et al. 2014", "disease"),
    sound("gusto_development.csv", "The GUSTO investigators 1993", "day30"),
    sound("wdbc_kaggle.csv", "Wolberg, Street and Mangasarian 1995", "diagnosis"),
    sound("wisconsin_original.data", "Wolberg and Mangasarian 1990", "11"),
    sound("heart_cleveland.data", "Detrano et al. 1989", "14", positive=["1", "2", "3", "4"]),
    # Zeros stand for missing values there.
    sound("pima_diabetes.csv", "Smith et al. 1988", "Outcome", "data_quality"),
]
UNJUDGED = [
    Table("adult.data", "Becker and Kohavi 1996", "15"),
    Table("alon_colon.csv", "Alon et al. 1999", "class"),
    Table("amp_vs_uniprot.csv", "Müller et al. 2017", None),
    Table("bladderbatch.csv.gz", "Dyrskjøt et al. 2004", "cancer"),
    Table("davis_dti_pairs.csv", "Davis et al. 2011", "Label", {"pair": ["SMILES", "Target Sequence"]}),
    Table(
        "golub_train.csv",
        "Golub et al. 1999",
        None,
        {"transpose": True},
        files={"metadata": "golub_labels.csv", "test": "golub_independent.csv"},
    ),
    Table("hmp2_taxonomy.tsv", "Lloyd-Price et al. 2019", "diagnosis", files={"metadata": "hmp2_metadata.tsv"}),
    Table("promoters.data", "Harley and Reynolds 1987", "1"),
    Table("gusto_external.csv", "The GUSTO investigators 1993", "day30"),
    Table("rotterdam_5y.csv", "R’s survival", "event"),
    Table("gbsg_5y.csv", "German Breast Cancer Study Group", "event"),
    Table("wuhan_test.xlsx", "Yan et al. 2020", "outcome"),
]
"""These only show whether a verdict can be changed by the seed."""
