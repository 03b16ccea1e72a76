"""The runs: on the true labels, without labels, and on shuffled ones."""

from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reportgen.arrays import Floats, Integers, Labels
from reportgen.audits.script import chance, doubts, sequential
from reportgen.audits.script.command import Command
from reportgen.audits.script.doubts import Explanation, Probe
from reportgen.audits.script.errors import UntestableError
from reportgen.audits.script.first_run import started
from reportgen.audits.script.printed import Reader
from reportgen.audits.script.running import Contents, Runner
from reportgen.audits.script.sequential import FEWEST_RUNS, SequentialTest
from reportgen.audits.script.shuffling import Cause, Shuffler
from reportgen.designs.design import Design
from reportgen.engine.study import Study

MOST_FAILED = 1 / 3  # Judgement: where more of the shuffled runs fail, the rest are too select to judge by.
PROBE_SECONDS = 60  # Judgement: a run on a spoilt outcome may loop for ever, and gets this long…
PROBE_FACTOR = 10  # Judgement: …or so many times what the true labels took.
APART = 4  # Judgement: in standard deviations of the shuffled scores.
DOUBLED = 1.7  # Judgement: between the factors of 1.41 for a square root and 2 for the outcome itself.
UNREAD = "so it does not seem to read them from the audited copy. It may use an absolute path, another file or a cache."


@dataclass(frozen=True)
class Evidence:
    reader: Reader
    observed: float  # The score on the true labels.
    verdict: SequentialTest
    design: Design  # How the labels were shuffled.
    cause: Cause | None = None
    plainer: SequentialTest | None = None  # On labels shuffled row by row, where that was tried.


def examine(study: Study, command: Command) -> Evidence:
    assert study.source is not None
    shuffler = Shuffler(study, study.source)
    # Before any run, so that a file that cannot be written costs none.
    without_labels = shuffler.contents(None)
    # Written afresh, so that `make` and its kin take them for new, as they will the shuffled ones.
    true = {file.path: file.path.read_bytes() for file in shuffler.files}
    with started(command, true, study.settings) as (runner, first):
        reader = Reader.of(first, study)
        metric, observed = reader.metric, reader.score(first)
        assert observed is not None
        if metric.name not in chance.LEVELS or (metric.sign > 0 and chance.level(metric, shuffler.labels) == 1):
            raise UntestableError(
                f"Guessing can reach any {metric.label}, so a leak does not show in it. Have the script print ROC AUC, "
                "balanced accuracy or R²."
            )
        patience = min(study.settings.script_timeout, max(PROBE_SECONDS, PROBE_FACTOR * first.seconds))
        trial = Experiment(study, shuffler, runner, reader, observed, patience)
        trial.require_reading(without_labels)
        return trial.evidence()


@dataclass(frozen=True)
class Experiment:
    study: Study
    shuffler: Shuffler
    runner: Runner
    reader: Reader
    observed: float
    patience: float  # Seconds for a run that is expected to fail.

    def _probe(self, contents: Contents) -> float | None:
        return self.reader.score(self.runner.run(contents, self.patience))

    def require_reading(self, without_labels: Contents) -> None:
        """Some scripts take empty labels for one class and go on. Those must at least fail without the file."""
        score = self._probe(without_labels)
        if score is not None and self._probe(dict.fromkeys(without_labels)) is not None:
            raise UntestableError(f"The script gives a score even without the labels, {UNREAD}")

    def evidence(self) -> Evidence:
        *plainer, (cause, design) = self.shuffler.nulls
        verdict = self._test(design)
        self._require_dependence(verdict)
        self._require_fitting(verdict)
        evidence = Evidence(self.reader, self.observed, verdict, design, cause if verdict.answer == "leak" else None)
        for cause, design in plainer if verdict.answer == "leak" else []:
            try:
                other = self._test(design)
            except UntestableError:
                # It may insist on one label for each subject.
                return replace(evidence, cause=None)
            if other.answer == "leak":
                return replace(evidence, cause=cause, plainer=evidence.plainer or other)
            evidence = replace(evidence, plainer=evidence.plainer or other)
        return evidence

    def _require_dependence(self, verdict: SequentialTest) -> None:
        """A script may open our copy and yet print a stored score, or score labels from elsewhere.

        So does one whose whole score is a leak, but that one notices when every row is given the same label.
        """
        scores = verdict.scores

        def is_usual(score: float | None) -> bool:
            return score is not None and abs(score - scores.mean()) <= APART * scores.std(ddof=1) + 1e-9

        is_constant = np.ptp(scores) == 0
        if not is_usual(self.observed) or not (is_constant or verdict.answer == "leak"):
            return
        is_perfect = self.observed == (1 if self.reader.metric.sign > 0 else 0)
        one_label = self.shuffler.contents(np.zeros(len(self.shuffler.labels), dtype=np.intp))
        if (is_constant and not is_perfect) or is_usual(self._probe(one_label)):
            raise UntestableError(
                "The script’s score does not change with the labels. It may print a stored result, or a number that "
                "is not its score (--script-score), or its model may always give one answer.",
                self.reader.first.line,
            )

    def _require_fitting(self, verdict: SequentialTest) -> None:
        """A stored model is at chance on shuffled labels however it was made, and so must not be cleared.

        With the labels turned round, a model that is fitted anew still learns, and a stored one does worse than chance.
        """
        metric, order, scores = self.reader.metric, self.shuffler.reversal, verdict.scores
        margin = 2 * scores.std(ddof=1)
        if verdict.answer != "none" or metric.sign * (self.observed - scores.mean()) <= margin:
            return
        score = self._probe(self.shuffler.contents(order))
        # Where the level of chance moves with the positive class, the lower of the two is taken.
        moved = chance.level(metric, self.shuffler.labels[order]) - verdict.chance
        usual = scores.mean() + metric.sign * min(0.0, metric.sign * moved)
        if score is not None and metric.sign * (usual - score) > margin / 2:
            raise UntestableError(
                "The script does not seem to fit its model to the labels, so shuffling them shows nothing. It may load "
                "a stored model or stored predictions. Remove those, or give the command that makes them."
            )

    def _test(self, design: Design, dispelled: tuple[Probe, ...] = ()) -> SequentialTest:
        """A doubt that a probe can settle stands only if the probe fails."""
        metric, labels = self.reader.metric, self.shuffler.labels

        def excuses(scores: Floats) -> list[Explanation]:
            found = doubts.excuses(self.study, self.reader, self.shuffler, design, scores)
            return [doubt for doubt in found if doubt.probe not in dispelled]

        verdict = self._sequence(partial(self.shuffler.order, design), partial(chance.level, metric), excuses)
        if verdict.answer == "none":
            spots = doubts.blind_spots(self.study, metric, labels, sequential.LEAK)
            doubt = next((spot for spot in spots if spot.low < verdict.mean.value < spot.high), None)
            return replace(verdict, answer="unclear", doubt=doubt) if doubt else verdict
        probe = verdict.doubt.probe if verdict.doubt else None
        if probe and (self._keeps_the_scale() if probe == "scale" else self._leaks_on_two_classes(design)):
            return self._test(design, (*dispelled, probe))
        return verdict

    def _keeps_the_scale(self) -> bool:
        """Whether its error doubles with the outcome, as that of a logarithm or a z-score would not."""
        score = self._probe(self.shuffler.doubled())
        return score is not None and score > (DOUBLED**self.reader.metric.power) * self.observed

    def _leaks_on_two_classes(self, design: Design) -> bool:
        """There chance is the same for a script that merges or drops classes, unless it is left with one."""
        metric, paired = self.reader.metric, self.shuffler.two_classes

        def level(labels: Labels) -> float:
            codes = np.unique(labels, return_inverse=True)[1]
            return metric.sign * max(metric.sign * chance.level(metric, side) for side in (codes, 1 - codes))

        with suppress(UntestableError):
            verdict = self._sequence(lambda number: paired[self.shuffler.order(design, number)], level, lambda _: [])
            return verdict.answer == "leak" and bool(np.ptp(verdict.scores))
        return False

    def _sequence(
        self,
        order: Callable[[int], Integers],
        level: Callable[[Labels], float],
        excuses: Callable[[Floats], list[Explanation]],
    ) -> SequentialTest:
        """The answer is sought after each run in turn, so it does not depend on how many run at once."""
        metric, seconds = self.reader.metric, self.study.settings.script_timeout
        contents = (self.shuffler.contents(order(number)) for number in range(self.study.effort.permutations))
        scores, levels, failed, verdict = np.empty(0), [], 0, None
        with closing(self.runner.run_each(contents, seconds)) as outputs:
            for number, output in enumerate(outputs):
                self.study.engine.on_fits(1)
                output.require_an_end(seconds)
                if (score := self.reader.score(output)) is None:
                    failed += 1
                    if failed > MOST_FAILED * max(number + 1, 3 * FEWEST_RUNS):
                        raise UntestableError("The script often fails on shuffled labels.", output.last_lines)
                    continue
                scores = np.append(scores, score)
                # Where units differ in size, each shuffle has its own prevalence.
                levels.append(level(self.shuffler.labels[order(number)]))
                if len(scores) >= FEWEST_RUNS:
                    verdict = sequential.judge(metric, scores, float(np.mean(levels)), partial(excuses, scores))
                    if verdict.is_final:
                        break
        assert verdict is not None
        return replace(verdict, failed=failed)
