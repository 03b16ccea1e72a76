"""Reports of 0.1.0 and 0.2.0 hold some facts only in their text. This gives them the keys that later ones have."""

import re

from msgspec.structs import replace

from reportgen.results.result import Result

CONTAINERS = ("Pipeline", "ColumnTransformer", "FeatureUnion")


def migrated(result: Result) -> Result:
    if result.metric_labels:
        return result
    model, labels = result.model, [row[0] for table in result.tables[:1] for row in table.rows]
    names = [name for step in model.steps for name in re.findall(r"\b([A-Z]\w+)\(", step) or [step]]
    is_search = re.match(r"(?!Calibrated|TunedThreshold)\w+CV\(", model.estimator)
    model = replace(
        model,
        kind="own" if model.is_own else "stand-in",
        step_names=list(dict.fromkeys(name for name in names if name not in CONTAINERS)) or names,
        is_tuned=bool(result.settings.get("tune") or is_search),
        is_stacked=bool(re.search("(Stacking|Voting)[CR]", model.estimator)),
        is_black_box=model.interpretability.startswith("A black box") if model.interpretability else None,
    )
    labels = [label if re.match("[A-Z][A-Z1²]|Brier|Spearman", label) else label.lower() for label in labels]
    audits = [replace(f, causes=[*f.causes, "step"]) if "step_" in "".join(f.causes) else f for f in result.audits]
    return replace(result, model=model, metric_labels=dict(zip(result.metrics, labels, strict=False)), audits=audits)
