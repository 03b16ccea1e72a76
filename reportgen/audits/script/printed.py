"""The score in what a script prints."""

import math
import re
from dataclasses import dataclass
from typing import Self

from reportgen.audits.script.errors import UntestableError
from reportgen.audits.script.running import ScriptRun
from reportgen.engine.study import Study
from reportgen.errors import InputError
from reportgen.scoring import BALANCED_ACCURACY, Metric

POINT = "Point to the score with --script-score, and name its metric with --metric."
COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# Not the digits of R2 or v1.2.3. A missing score counts as a number, or an earlier one would be taken for it.
NUMBER = re.compile(
    r"(?<![\w.])(?:[-+−]?(?:0,\d+(?![.\d])|\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![\w]|\.\d)(?: ?%)?|(?i:nan?|-?inf)\b)"
)
NAMES = {
    "balanced_accuracy": r"bal(?:anced)?\W?acc(?:uracy)?|bacc|accuracy\W+balanced",
    "average_precision": r"average\W?precision|au\W?prc?|pr\W?auc|auc\W?pr|ap|area under the precision\W\w+",
    "roc_auc": r"(?:roc\W?)?auc|au\W?roc|roc|area under the (?:roc )?curve",
    "concordance": r"c\W?(?:statistic|index)|concordance",
    "accuracy": r"acc(?:uracy)?",
    "matthews_corrcoef": r"mcc|matthews(?:\Wcorr\w*)?",
    "f1": r"f\W?1",
    "precision": r"precision|ppv",
    "negative_predictive_value": r"npv",
    "sensitivity": r"sensitivity|recall",
    "specificity": r"specificity",
    "brier_score": r"brier",
    "log_loss": r"log\W?loss|cross\W?entropy",
    "r2": r"r\^?2|r²|r\W?squared?|rsq|q2",
    "root_mean_squared_error": r"rmse|root\Wmean\Wsquared?\Werror",
    "mean_squared_error": r"mse|mean\Wsquared?\Werror",
    "mean_absolute_error": r"mae|mean\Wabsolute\Werror",
    "other": r"kappa|pearson|spearman|correlation|error rate|misclassification|p\W?value|elapsed|seconds",
}
NAME = re.compile(rf"\b(?:{'|'.join(f'(?P<{name}>{words})' for name, words in NAMES.items())})\b")
# What comes before the second number of '0.81 ± 0.03' and of '0.81 (0.75 to 0.87)'.
SPREAD = re.compile(
    r"\d%?[\s(\[,]*(?:±|\+/?-|\b(?:sd|std|se|sem)\b)[\s:=]*$|\.\d+%?\s*(?:-|–|\bto)\s*$"
    r"|(?:\bci\b|\d%?\s*[(\[])[^(\[]*?[(\[]?\s*-?[\d.]+%?\s*,\s*$|\.\d+%?\s*\(\s*$"
)


@dataclass(frozen=True)
class Printed:
    value: float
    metric: str | None  # The one that its line names.
    is_spread: bool  # Whether it looks like an error bar or the end of an interval.
    line: str


def compiled(pattern: str | None) -> re.Pattern[str] | None:
    try:
        return None if pattern is None else re.compile(pattern, re.MULTILINE)
    except re.error as error:
        raise InputError(f"--script-score is not a regular expression: {error}.") from None


def score_in(output: str, pattern: re.Pattern[str] | None) -> Printed | None:
    """The last number, or the one in the first group of the pattern's last match."""
    text = COLOURS.sub("", output)
    if pattern is None:
        numbers = list(NUMBER.finditer(text))
        start, written = (numbers[-1].start(), numbers[-1][0]) if numbers else (0, "")
    else:
        matches, group = list(pattern.finditer(text)), min(1, pattern.groups)
        numbers = list(NUMBER.finditer(matches[-1][group] or "")) if matches else []
        start, written = (matches[-1].start(group) + numbers[-1].start(), numbers[-1][0]) if numbers else (0, "")
    if not written:
        return None
    before, after = text[:start].rpartition("\n")[2], text[start + len(written) :].partition("\n")[0]
    digits = written.rstrip(" %").replace("−", "-").replace(",", ".")
    value = math.nan if digits.lower() == "na" else float(digits)
    is_percent = written.endswith("%") or after.startswith("%")
    words = before.lower().replace("_", " ")
    is_spread = pattern is None and bool(SPREAD.search(words))
    return Printed(value / 100 if is_percent else value, _metric_in(words, after), is_spread, before + written + after)


def _metric_in(before: str, after: str) -> str | None:
    if re.match(r" ?(?:s|secs?|seconds|ms|min|minutes)\b", after):
        return "other"
    named = [match.lastgroup for match in NAME.finditer(before)]
    return named[-1] if named else None


def metric_of(printed: Printed, study: Study) -> Metric:
    """The headline metric, unless the score's line names another. --metric with --script-score overrules that."""
    settings, known = study.settings, {metric.name: metric for metric in study.target.metrics}
    is_loose = (printed.metric, study.metric) == ("accuracy", BALANCED_ACCURACY)
    if printed.metric is None or (settings.metric and (settings.script_score or is_loose)):
        return study.metric
    if printed.metric == "concordance" and "concordance" not in known and "roc_auc" in known:
        # For classes the two are the same.
        return known["roc_auc"]
    if printed.metric not in known:
        raise UntestableError(f"The number that the script prints is no score of this outcome. {POINT}", printed.line)
    return known[printed.metric]


@dataclass(frozen=True)
class Reader:
    """Reads each run's score where, and as, the run on the true labels printed it."""

    pattern: re.Pattern[str] | None
    stream: int
    metric: Metric
    first: Printed

    @classmethod
    def of(cls, output: ScriptRun, study: Study) -> Self:
        """Standard error is read only if standard output holds no score."""
        pattern = compiled(study.settings.script_score)
        found = ((stream, score_in(text, pattern)) for stream, text in enumerate(output.streams))
        stream, first = next((pair for pair in found if pair[1]), (0, None))
        if first is None:
            reason = (
                "Nothing in the script’s output matches --script-score." if pattern else "The script prints no score."
            )
            raise UntestableError(reason, output.last_lines)
        if first.is_spread:
            raise UntestableError(f"The script’s last number looks like an error bar or a limit. {POINT}", first.line)
        reader = cls(pattern, stream, metric_of(first, study), first)
        if reader.score(output) is None:
            reason = f"The number that the script prints is no possible {reader.metric.label}. {POINT}"
            raise UntestableError(reason, first.line)
        return reader

    def score(self, output: ScriptRun) -> float | None:
        """None for a run that failed, or printed no possible score."""
        printed = score_in(output.streams[self.stream], self.pattern) if output.succeeded else None
        if printed is None:
            return None
        # scikit-learn negates errors and losses.
        value = abs(printed.value) if self.metric.sign < 0 else printed.value
        # A bare 87 is a percentage only beside a metric's name: it may as well count the rows.
        if self.metric.scale == "share" and self.first.value > 1 and (self.first.metric or self.pattern):
            value /= 100
        low, high = self.metric.range
        return value if math.isfinite(value) and low <= value <= high else None
