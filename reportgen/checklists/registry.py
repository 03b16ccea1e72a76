"""The DOME answers in the DOME Registry's two schemas. What is not known is left empty, never filled in."""

from typing import Any

from reportgen.checklists import facts, wording
from reportgen.checklists.checklist import Answer, answer, checklist
from reportgen.results import Result

PUBLICATION_FIELDS = ("title", "authors", "journal", "year", "doi", "pmid", "pmcid")
RENAMED_IN_V2 = {"dataset": "data", "fitting": "fit", "regularization": "regularisation", "confidence": "confidance"}


def _answers(result: Result) -> dict[str, Answer]:
    return {item.id: answer(item, result) for item in checklist("dome").items}


def _entry(result: Result, version: str) -> dict[str, Any]:
    publication = {field: result.authors.publication.get(field, "") for field in PUBLICATION_FIELDS}
    return {"x-dome-schema-version": version, "publication": publication}


def version_1(result: Result) -> dict[str, Any]:
    entry = _entry(result, "1.0.0")
    for topic, given in _answers(result).items():
        section, key = topic.split(".")
        said = f"The authors: {given.authors}" if given.authors and given.computed else given.authors
        entry.setdefault(section, {})[key] = f"{given.computed} {said}".strip()
    return entry


def version_2(result: Result) -> dict[str, Any]:
    """Its typed fields cannot hold the authors' sentences, so those go beside them, under 'authors'."""
    entry, answers = _entry(result, "2.0.0"), _answers(result)
    typed = _typed(result, {topic: given.computed for topic, given in answers.items()})
    for topic, given in answers.items():
        section, key = (RENAMED_IN_V2.get(name, name) for name in topic.split("."))
        fields = typed.get(topic, {}) | {"authors": given.authors}
        entry.setdefault(section, {})[key] = {name: value for name, value in fields.items() if value not in (None, "")}
    return entry


def _typed(result: Result, said: dict[str, str]) -> dict[str, dict[str, Any]]:
    data, model, estimate = result.data, result.model, result.estimate
    is_fitted_here = model.kind != "predictions" or None
    known_false = wording.of_model(result).known_false
    has_baseline = result.finding("baseline") is not None
    return {
        "dataset.provenance": {"source": result.authors.answers.get("dataset.provenance"), "numDP": data.rows},
        "dataset.splits": {
            "numSplits": is_fitted_here and estimate.folds,
            "otherSplits": said["dataset.splits"],
            "splitDist": estimate.scheme,
        },
        "dataset.redundancy": {"splitMeth": estimate.scheme, "enfMeth": said["dataset.redundancy"]},
        "optimization.algorithm": {"algName": said["optimization.algorithm"], "isNewAlg": known_false},
        "optimization.meta": {"isMeta": model.is_stacked or known_false},
        "optimization.encoding": {"encMeth": said["optimization.encoding"]},
        "optimization.parameters": {"numP": model.parameters, "pSelMeth": facts.FACTS["hyperparameters"](result)},
        "optimization.features": {"numF": is_fitted_here and data.features, "featSel": known_false},
        "optimization.fitting": {
            "pGtN": model.parameters > data.rows if model.parameters else None,
            "noOverFit": said["optimization.fitting"],
            "noUnderFit": said["optimization.fitting"],
        },
        "optimization.regularization": {"hasReg": True, "regTechs": [model.regularisation]}
        if model.regularisation
        else {},
        "optimization.config": {"cfgAvail": is_fitted_here},
        "model.interpretability": {
            "interpType": {True: "black box", False: "transparent", None: None}[model.is_black_box],
            "transpEx": said["model.interpretability"],
        },
        "model.output": {"outType": said["model.output"]},
        "model.duration": {"runTime": said["model.duration"]},
        "evaluation.method": {"evalMeth": said["evaluation.method"]},
        "evaluation.measure": {"metrics": list(result.metrics)},
        "evaluation.comparison": {"cmpBase": has_baseline},
        "evaluation.confidence": {"hasCI": True, "isStatSig": has_baseline},
    }
