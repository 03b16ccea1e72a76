"""The runs: on the true labels, without labels, and on shuffled ones."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace

import numpy as np

from reportgen.audits.script import chance, sequential
from reportgen.audits.script.command import Command
from reportgen.audits.script.errors import UntestableError
from reportgen.audits.script.folder import Folder
from reportgen.audits.script.printed import Reader
from reportgen.audits.script.running import Contents, Runner, ScriptRun, runner_in
from reportgen.audits.script.sequential import FEWEST_RUNS, SequentialTest
from reportgen.audits.script.shuffling import Cause, Shuffler
from reportgen.designs.design import Design
from reportgen.engine import processes
from reportgen.engine.study import Study
from reportgen.results import counted, listed

MOST_FAILED = 1 / 3  # Judgement: where more of the shuffled runs fail, the rest are too select to judge by.
PROBE_SECONDS = 60  # Judgement: a run on a spoilt outcome may loop for ever, and gets this long…
PROBE_FACTOR = 10  # Judgement: …or so many times what the true labels took.
APART = 4  # Judgement: in standard deviations of the shuffled scores.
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
    with _started(study, command, shuffler) as (runner, first):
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


@contextmanager
def _started(study: Study, command: Command, shuffler: Shuffler) -> Iterator[tuple[Runner, ScriptRun]]:
    """A runner in the first folder in which the command works on the true labels, and that run's output."""
    failures, seconds = [], study.settings.script_timeout
    # Written afresh, so that `make` and its kin take them for new, as they will the shuffled ones.
    true = {file.path: file.path.read_bytes() for file in shuffler.files}
    command.refuse_absolute_paths(command.starts())
    for start in command.starts():
        has_run = False
        try:
            with runner_in(command, start, processes.count(study.settings.jobs)) as runner:
                first = runner.run(true, seconds)
                if has_run := first.succeeded or first.was_stopped:
                    _require_an_end(first, seconds)
                    _require_untouched(runner, true, seconds)
                    yield runner, first
                    return
            reason = f"The script failed on the true labels, with exit code {first.code}."
            failures.append((0, UntestableError(reason, f"In a copy of {start}:\n{first.last_lines}")))
        except UntestableError as error:
            if has_run:
                raise
            failures.append((1, error))
    raise min(failures, key=lambda failure: failure[0])[1]


def _require_an_end(output: ScriptRun, seconds: int) -> None:
    if output.was_stopped:
        limit = f"took over {counted(seconds, 'second')} (--script-timeout)"
        raise UntestableError(f"A run of the script {limit if output.seconds > seconds else 'printed without end'}.")


def _require_untouched(runner: Runner, true: Contents, seconds: int) -> None:
    """So far it has written only what it would for its authors. Results from shuffled labels must not replace that."""
    after = Folder.at(runner.folder.root)
    # Something else may have written there once. The script will do so again.
    if changed := after.changed_since(runner.folder):
        runner.run(true, seconds)
        if changed := changed & Folder.at(after.root).changed_since(after):
            raise UntestableError(
                "Files in the authors’ folder change whenever the script runs, so it was not run on shuffled labels. "
                "Have it write by relative paths.",
                listed(map(str, sorted(changed))),
            )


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

    def _test(self, design: Design) -> SequentialTest:
        """The answer is sought after each run in turn, so it does not depend on how many run at once."""
        study, shuffler, metric, seconds = (
            self.study,
            self.shuffler,
            self.reader.metric,
            self.study.settings.script_timeout,
        )
        numbers, labels = range(study.effort.permutations), shuffler.labels
        contents = (shuffler.contents(shuffler.order(design, number)) for number in numbers)
        scores: list[float] = []
        levels, failed, verdict = [], 0, None
        with closing(self.runner.run_each(contents, seconds)) as outputs:
            for number, output in enumerate(outputs):
                study.engine.on_fits(1)
                _require_an_end(output, seconds)
                if (score := self.reader.score(output)) is None:
                    failed += 1
                    if failed > MOST_FAILED * max(number + 1, 3 * FEWEST_RUNS):
                        raise UntestableError("The script often fails on shuffled labels.", output.last_lines)
                    continue
                scores.append(score)
                # Where units differ in size, each shuffle has its own prevalence.
                levels.append(chance.level(metric, labels[shuffler.order(design, number)]))
                if len(scores) >= FEWEST_RUNS and (verdict := self._judge(design, scores, levels)).is_final:
                    break
        assert verdict is not None
        return replace(verdict, failed=failed)

    def _judge(self, design: Design, scores: list[float], levels: list[float]) -> SequentialTest:
        metric, labels, level = self.reader.metric, self.shuffler.labels, float(np.mean(levels))
        excuses = chance.excuses(self.study, self.reader, self.shuffler, design, np.array(scores))
        blind_spots = chance.blind_spots(metric, labels, sequential.LEAK)
        return sequential.judge(metric, np.array(scores), level, excuses, blind_spots)
