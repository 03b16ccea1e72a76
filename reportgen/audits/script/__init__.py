"""Does the authors' own analysis score at chance when the labels are shuffled?"""

import logging
from textwrap import indent

from reportgen.audits.audit import Audit, Need, skipped
from reportgen.audits.script import printed
from reportgen.audits.script.command import Command
from reportgen.audits.script.errors import UntestableError
from reportgen.audits.script.experiment import Evidence, examine
from reportgen.audits.script.sequential import FEWEST_RUNS, LEAK
from reportgen.audits.script.wording import finding_of
from reportgen.engine.study import Study
from reportgen.errors import InputError
from reportgen.io.rewriting.column import UnwritableError
from reportgen.io.source import Source
from reportgen.results import Finding, Work, option_for
from reportgen.scoring.intervals import MATTERS
from reportgen.settings import Settings

USUAL_RUNS = 20  # Judgement: for the time left.
RUN_COST = 20  # Judgement: a run of a script, in fits of the model.
SCRIPT = Need(
    lambda study: study.settings.script is not None,
    'No script was given. To rerun the paper’s own analysis on shuffled labels, use --script "Rscript analysis.R".',
)
log = logging.getLogger("reportgen")


def command_of(source: Source, settings: Settings) -> Command | None:
    """Raises InputError for what can be refused before anything is fitted."""
    printed.compiled(settings.script_score)
    if settings.script is None:
        return None
    if not settings.script.strip():
        raise InputError('--script takes a command, as in --script "Rscript analysis.R".')
    roles = [role for role in source.hashes if option_for(role) != "predictions"]
    if set(roles) - set(source.paths):
        raise InputError(
            "A script reads its data from a file, and a DataFrame or an array has none in which to shuffle the "
            "outcome. Pass the path of the file that the script reads, and the name of its outcome column."
        )
    return Command(settings.script, tuple(source.paths[role] for role in roles))


def _examined(study: Study) -> Evidence | str:
    """Or else why there is none."""

    def attempt() -> Evidence | str:
        command = command_of(study.source, study.settings) if study.source else None
        assert command is not None
        try:
            return examine(study, command)
        except UnwritableError as error:
            reason = f"The data cannot be saved with shuffled labels: {error}. Have the script read a CSV file."
            private = ""
        except UntestableError as error:
            reason, private = error.reason, error.private
        log.warning("The script was not judged. %s", f"{reason}\n{indent(private, '    ')}".rstrip())
        return reason

    return study.engine.once(Evidence, attempt)


def check(study: Study) -> Finding:
    evidence = _examined(study)
    return skipped(evidence) if isinstance(evidence, str) else finding_of(evidence, study)


def claim_of(study: Study) -> str | None:
    """The script's score on the true labels as --claimed would give it, if it is surely that."""
    if not SCRIPT.is_met(study) or "script" in study.settings.skip:
        return None
    evidence = _examined(study)
    if isinstance(evidence, str) or evidence.verdict.doubt:
        return None
    return f"{evidence.reader.metric.name}={evidence.observed}"


AUDIT = Audit(
    id="script",
    title="The authors’ script",
    section="Evaluation",
    question="Does the paper’s own analysis score at chance when the labels are shuffled?",
    method="Reruns the command given with --script in a scratch copy of its folder: on the true labels, without labels "
    "to prove that it reads the copy, and then with the outcome shuffled between whole units. From the "
    f"{FEWEST_RUNS}th shuffle on, a sequential t-test compares the mean score with the best that guessing can expect. "
    "If that finds a leak where rows are not independent, shuffling single rows identifies the kind of leak.",
    rule=f"Fails when the mean is clearly better than chance, by {LEAK} or more, and warns from {MATTERS}; errors and "
    f"losses are measured relative to guessing. Passes when a gain of {LEAK} is ruled out. It is open when neither is "
    "shown, when the score has an innocent explanation such as another metric, and when only the order of the rows "
    "gives the gain. A script that fails, or does not read the copy, is skipped.",
    limits="It cannot see steps that ignore the outcome, such as scaling on all rows, nor what was done before the "
    "file was saved or chosen by hand and then written into the script. The gain on shuffled labels is not "
    "the bias of the true score, which is often smaller. A script that predicts a subject’s outcome from that "
    "subject’s other outcomes is flagged, even if it means to.",
    check=check,
    needs=(SCRIPT,),
    takes_predictions=True,
    causes=("fitting", "units", "order"),
    forecast=lambda study: Work(USUAL_RUNS, USUAL_RUNS * RUN_COST * SCRIPT.is_met(study)),
)
