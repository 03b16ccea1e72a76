"""A paragraph for the paper's methods section, true of this run, with its references."""

import re
from dataclasses import dataclass

from reportgen.checklists import facts
from reportgen.checklists.checklist import checklist
from reportgen.results.phrases import counted, listed, number, quoted
from reportgen.results.result import Result

REFERENCES = {
    "sklearn": "Pedregosa F, et al. Scikit-learn: machine learning in Python. J Mach Learn Res 12, 2825 (2011).",
    "overlap": "Nadeau C, Bengio Y. Inference for the generalization error. Mach Learn 52, 239 (2003).",
    "sequential": "Besag J, Clifford P. Sequential Monte Carlo p-values. Biometrika 78, 301 (1991).",
    "leakage": "Kapoor S, Narayanan A. Leakage and the reproducibility crisis in machine-learning-based science. "
    "Patterns 4, 100804 (2023).",
    "pitfalls": "Whalen S, et al. Navigating the pitfalls of applying machine learning in genomics. Nat Rev Genet 23, "
    "169 (2022).",
    "riley": "Riley RD, et al. Minimum sample size for developing a multivariable prediction model, parts I and II. "
    "Stat Med 38, 1262 and 1276 (2019).",
}
CONTAINERS = ("Pipeline", "ColumnTransformer", "FeatureUnion")


@dataclass(frozen=True)
class Methods:
    paragraph: str
    references: list[str]

    def markdown(self) -> str:
        # Underscores inside a word are plain text already, and column names are full of them.
        text = re.sub(r"[\\`*<>$&~|]|\[(?!\d+(?:, \d+)*\](?!\())|(?<!\w)_|_(?!\w)", r"\\\g<0>", self.paragraph)
        references = "".join(f"{place}. {reference}\n" for place, reference in enumerate(self.references, start=1))
        return f"# Methods\n\n{' '.join(text.split())}\n\n## References\n\n{references}"


def methods(result: Result) -> Methods:
    cited: list[str] = []

    def cite(*keys: str) -> str:
        cited.extend(REFERENCES.get(key) or checklist(key).citation for key in keys)
        return f"[{', '.join(str(place + 1) for place in range(len(cited) - len(keys), len(cited)))}]"

    data, model, estimate, versions = result.data, result.model, result.estimate, result.run.versions
    name = f"our model ({model.name})" if model.is_own else f"a {model.name} model"
    positive = f" (positive class {quoted(data.positive)})" if data.positive else ""
    steps = (
        f"Preprocessing ({listed(_in_brief(model.steps), 12)}) was fitted inside each training fold."
        if model.steps
        else ""
    )
    tuned = "Hyperparameters were tuned on inner folds of each training fold." if facts.is_tuned(result) else ""
    pooled = "averaged over folds" if estimate.metric in ("roc_auc", "average_precision") else "pooled over folds"
    tested = f" ({counted(estimate.tested_rows, 'row')})" if estimate.tested_rows < data.rows else ""
    sentences = [
        f"We evaluated {name} that predicts {quoted(data.target)}{positive} from a table of "
        f"{counted(data.features, 'feature')}, with {facts.origin(result)}, using reportgen "
        f"{versions.get('reportgen')} and scikit-learn {versions.get('scikit-learn')} {cite('sklearn')}.",
        f"We used {estimate.scheme} (seed {result.settings.get('seed')}), which reportgen chose for the table’s "
        "structure.",
        steps,
        tuned,
        model.decision,
        f"On {estimate.unseen}{tested}, {estimate.label}, {pooled}, was {estimate.with_interval()}.",
        f"Intervals come from a jackknife over {estimate.blocks}, widened because the folds share their training rows "
        f"{cite('overlap')}.",
    ]
    if (holdout := result.finding("holdout")) and "score" in holdout.measures:
        kind = "that overlaps the training rows, and so flatters" if holdout.status == "fail" else "used once"
        sentences.append(f"On a held-out set {kind}, it was {holdout.measures['score'].with_interval()}.")
    if (baseline := result.finding("baseline")) and "p_value" in baseline.measures:
        p_value = number(baseline.measures["p_value"].value, 3)
        sentences.append(f"A sequential permutation test {cite('sequential')} against no signal gave p = {p_value}.")
    if result.finding("sample_size"):
        sentences.append(f"The sample size was compared with Riley’s criteria {cite('riley')}.")
    ran = sum(finding.was_checked for finding in result.audits)
    sentences.append(
        f"The supplement reports {counted(ran, 'audit')} for leakage and other pitfalls {cite('leakage', 'pitfalls')}, "
        f"following the DOME recommendations {cite('dome')}."
    )
    return Methods(" ".join(filter(None, sentences)), cited)


def _in_brief(steps: list[str]) -> list[str]:
    """The names of the steps that do the work, without their settings and containers."""
    names = [name for step in steps for name in re.findall(r"\b([A-Z]\w+)\(", step) or [step]]
    return list(dict.fromkeys(name for name in names if name not in CONTAINERS)) or names
