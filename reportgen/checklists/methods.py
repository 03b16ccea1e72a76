"""A paragraph for the paper's methods section, true of this run, with its references."""

import re
from dataclasses import dataclass

from reportgen.checklists import facts, wording
from reportgen.checklists.checklist import checklist
from reportgen.results import Result, capitalised, counted, listed, p_text, quoted, time_text

REFERENCES = {
    "sklearn": "Pedregosa F, et al. Scikit-learn: machine learning in Python. J Mach Learn Res 12, 2825 (2011).",
    "overlap": "Nadeau C, Bengio Y. Inference for the generalization error. Mach Learn 52, 239 (2003).",
    "sequential": "Besag J, Clifford P. Sequential Monte Carlo p-values. Biometrika 78, 301 (1991).",
    "median": "Rüger B. Das maximale Signifikanzniveau des Tests „Lehne H0 ab, wenn k unter n gegebenen Tests zur "
    "Ablehnung führen“. Metrika 25, 171 (1978).",
    "leakage": "Kapoor S, Narayanan A. Leakage and the reproducibility crisis in machine-learning-based science. "
    "Patterns 4, 100804 (2023).",
    "pitfalls": "Whalen S, et al. Navigating the pitfalls of applying machine learning in genomics. Nat Rev Genet 23, "
    "169 (2022).",
    "sites": "Debray TPA, et al. A guide to systematic review and meta-analysis of prediction model performance. BMJ "
    "356, i6460 (2017).",
    "survival": "McLernon DJ, et al. Assessing performance and clinical usefulness in prediction models with survival "
    "outcomes. Ann Intern Med 176, 105 (2023).",
    "riley": "Riley RD, et al. Minimum sample size for developing a multivariable prediction model, parts I and II. "
    "Stat Med 38, 1262 and 1276 (2019).",
}
BY_FOLD = ("roc_auc", "average_precision", "concordance", "uno_concordance")


@dataclass(frozen=True)
class Methods:
    paragraph: str
    references: list[str]

    def markdown(self) -> str:
        references = "".join(f"{place}. {reference}\n" for place, reference in enumerate(self.references, start=1))
        return f"# Methods\n\n{as_plain_markdown(self.paragraph)}\n\n## References\n\n{references}"


def as_plain_markdown(text: str) -> str:
    # Underscores inside a word are plain text already, and column names are full of them.
    return " ".join(re.sub(r"[\\`*<>$&~|]|\[(?!\d+(?:, \d+)*\](?!\())|(?<!\w)_|_(?!\w)", r"\\\g<0>", text).split())


def methods(result: Result) -> Methods:
    cited: list[str] = []

    def cite(*keys: str) -> str:
        cited.extend(REFERENCES.get(key) or checklist(key).citation for key in keys)
        return f"[{', '.join(str(place + 1) for place in range(len(cited) - len(keys), len(cited)))}]"

    data, model, estimate, versions = result.data, result.model, result.estimate, result.run.versions
    name = wording.of_model(result).in_methods

    steps = f"Preprocessing ({listed(model.step_names, 12)}) was fitted inside each training fold."
    tuned = "Hyperparameters were tuned on inner folds of each training fold." if model.is_tuned else ""
    pooled = "averaged over folds" if estimate.metric in BY_FOLD else "pooled over folds"
    tested = f" ({counted(estimate.tested_rows, 'row')})" if estimate.tested_rows < data.rows else ""
    outcome, software = wording.of_task(result).in_methods, f"reportgen {versions.get('reportgen')}"
    is_stand_in = model.kind == "stand-in"
    jackknife = f"Confidence intervals come from a jackknife over {estimate.blocks}"
    is_resampled = estimate.folds * estimate.repeats > 1
    widened = f"{jackknife}, widened because the folds share their training rows"
    if model.kind == "predictions":
        sentences = [
            f"We audited {name} of {outcome} in a table of {wording.origin(result)}, using {software}.",
            f"The audit covers {estimate.scheme}{tested}, and did not see how the predictions were made.",
            f"{capitalised(estimate.label)}{f', {pooled},' * is_resampled} was {estimate.with_interval()}.",
            f"{widened} {cite('overlap')}." if is_resampled else f"{jackknife}, and treat the model as fixed.",
        ]
    else:
        sentences = [
            f"{'The audit used' if is_stand_in else 'We used'} {name} to predict {outcome} from "
            f"{counted(data.features, 'feature')} in {wording.origin(result)}.",
            f"The analysis ran in {software} with scikit-learn {versions.get('scikit-learn')} {cite('sklearn')}.",
            f"Performance was estimated by {estimate.scheme} (seed {result.settings.get('seed')}), a design that "
            "reportgen chose to fit the structure of the data.",
            steps if model.steps else "",
            tuned,
            model.decision,
            f"On {estimate.unseen}{tested}, {'the stand-in’s ' * is_stand_in}{estimate.label}, {pooled}, was "
            f"{estimate.with_interval()}.",
            f"{widened} {cite('overlap')}.",
        ]
    if data.horizon is not None:
        sentences.append(
            f"Concordance is Harrell’s. Risks were judged at a follow-up time of {time_text(data.horizon)}, allowing "
            f"for censoring by inverse probability weights and pseudo-values {cite('survival')}."
        )
    if corrected := result.corrected:
        sentences.append(f"{capitalised(estimate.label)} was {corrected.with_interval()} {corrected.reason}.")
    sentences += [] if model.kind != "predictions" else [estimate.cut_off]
    sentences += facts.cohort_sentences(result)
    if (sites := result.sites) and sites.pooled:
        how = "left out of training in turn" if sites.are_left_out else "scored with the predictions as given"
        sentences.append(
            f"Each of {counted(len(sites.levels), 'site')} was {how}, and a random-effects meta-analysis (REML, with "
            f"the Hartung–Knapp interval) {cite('sites')} gave {estimate.label} {sites.pooled.with_interval()}."
        )
        if sites.new_site:
            sentences.append(f"The 95% prediction interval for a new site was {sites.new_site.text()}.")
    if known := result.finding("covariates"):
        alone, added = (known.measures[name].with_interval() for name in ("alone", "added"))
        sentences.append(
            f"A regression on {listed(map(quoted, known.columns), 12)} alone gave {estimate.label} {alone}, and adding "
            f"the model’s score gave a gain of {added}."
        )
    if (baseline := result.finding("baseline")) and "p_value" in baseline.measures:
        p = p_text(baseline.measures["p_value"].value)
        if "within_folds" in baseline.measures:
            test = f"A permutation test within each test fold, with the folds’ p-values combined {cite('median')},"
        else:
            test = f"A sequential permutation test {cite('sequential')}"
        sentences.append(f"{test} gave {p} for the null hypothesis of no signal.")
    if (size := result.finding("sample_size")) and "riley_minimum" in size.measures:
        sentences.append(f"The sample size was compared with Riley’s criteria {cite('riley')}.")
    if script := result.finding("script"):
        shuffled, chance, count = (script.measures[name] for name in ("shuffled", "chance", "shuffles"))
        sentences.append(
            f"The analysis script was rerun on {count.value:.0f} shuffles of the outcome, where its mean score was "
            f"{shuffled.with_interval()} against {chance.text()} for guessing."
        )
    ran = sum(finding.was_checked for finding in result.audits)
    sentences.append(
        f"The supplement reports {counted(ran, 'audit')} for leakage and other pitfalls {cite('leakage', 'pitfalls')}, "
        f"following the DOME recommendations {cite('dome')}."
    )
    return Methods(" ".join(filter(None, sentences)), cited)
