"""What the numbers for one batch column amount to."""

from enum import Enum, auto

from reportgen.audits.confounding.batch_effect import UNCOMPARED_FAILS, BatchEffect
from reportgen.results import Gap, Status
from reportgen.scoring import intervals

SKILL_LEFT = 1 / 3  # Simulation: with less of its skill left within batches, the model fails.
RULED_OUT = 0.10  # Judgement: the loss that a pass must exclude.
WORTH_ASKING = 0.05  # Simulation: the loss from which a column that no one named raises a question.
CASE_MIX = (0.7, 1.3)  # Simulation: the shares of the batches' differences at which the patients explain them.
SURELY_SOME = 0.4  # Simulation: the share that its interval must then exceed.
NOT_CASE_MIX = 0.65  # Simulation: an interval that ends below this share speaks against one risk model.


class Verdict(Enum):
    INSEPARABLE = auto()
    CLASS_APART = auto()
    ALL_BATCH = auto()
    INFLATED = auto()
    UNCHECKED = auto()
    UNEXPLAINED = auto()
    NARROW = auto()
    NOT_PORTABLE = auto()
    TOO_FEW = auto()
    SICKER = auto()
    NOT_FOLLOWED = auto()
    NOTHING_TO_LOSE = auto()
    HOLDS = auto()

    @property
    def status(self) -> Status:
        """For a column that is known to be a batch."""
        if self in (Verdict.INSEPARABLE, Verdict.ALL_BATCH):
            return "fail"
        if self in (Verdict.CLASS_APART, Verdict.INFLATED, Verdict.UNCHECKED):
            return "warn"
        return (
            "open" if self in (Verdict.UNEXPLAINED, Verdict.NARROW, Verdict.NOT_PORTABLE, Verdict.TOO_FEW) else "pass"
        )


def could_be_large(gap: Gap) -> bool:
    return gap.bounds[1] >= gap.limit * RULED_OUT / intervals.MATTERS


def of_named(effect: BatchEffect) -> Verdict:
    if not effect.is_separable:
        is_one_of_many = 0 < 2 * len(effect.isolated) < len(effect.study.target.classes)
        is_apart = is_one_of_many and effect.uncompared < UNCOMPARED_FAILS
        return Verdict.TOO_FEW if not effect.is_linked else Verdict.CLASS_APART if is_apart else Verdict.INSEPARABLE
    gap = effect.gap
    is_lower = gap.value >= gap.limit
    if not effect.is_linked:
        if not (is_lower and could_be_large(gap)):
            return Verdict.HOLDS
        return Verdict.TOO_FEW if _skill(effect) >= RULED_OUT else Verdict.NOTHING_TO_LOSE
    if _is_case_mix(effect) and (is_lower or could_be_large(gap)):
        return Verdict.SICKER
    if effect.follows and gap.counts:
        return _of_a_clear_loss(effect)
    if effect.is_partly_unchecked:
        is_partly_explained = effect.case_mix and effect.case_mix.bounds[0] > 0 and _may_be_case_mix(effect)
        return Verdict.TOO_FEW if is_partly_explained and not effect.differ_in_many_ways else Verdict.UNCHECKED
    if gap.counts:
        return Verdict.NARROW if _has_little_left(effect) else Verdict.NOT_FOLLOWED
    # Strong confounding leaves few rows to compare, so the gap is least sure where it is most likely.
    return Verdict.TOO_FEW if could_be_large(gap) and (is_lower or effect.follows) else Verdict.HOLDS


def of_unnamed(effect: BatchEffect) -> Verdict | None:
    """None where there is neither a loss worth a question nor the evidence for a pass."""
    verdict = of_named(effect)
    if not effect.is_separable:
        return verdict if effect.is_linked and effect.follows else None
    is_lower = effect.gap.value >= WORTH_ASKING or (effect.is_partly_unchecked and could_be_large(effect.gap))
    if verdict.status != "pass":
        return verdict if effect.is_linked and effect.follows and is_lower else None
    if verdict is Verdict.HOLDS and effect.batching.is_merged and _may_not_carry_over(effect):
        return Verdict.NOT_PORTABLE
    # To clear a column that is probably no site would read as an all-clear on sites.
    return verdict if effect.batching.is_likely or verdict is Verdict.SICKER else None


def _may_not_carry_over(effect: BatchEffect) -> bool:
    """Whether batches left out of training score lower by much, or could have lost most of the skill."""
    study, across = effect.study, effect.across
    if across is None or not study.has_skill:
        return False
    least = min(study.metric.sign * (end - study.guess) for end in across.bounds)
    return study.metric.sign * (effect.within.value - across.value) >= WORTH_ASKING or least < SKILL_LEFT * _skill(
        effect
    )


def _of_a_clear_loss(effect: BatchEffect) -> Verdict:
    if _may_be_case_mix(effect) or not effect.study.has_skill:
        return Verdict.UNEXPLAINED
    return Verdict.ALL_BATCH if _has_little_left(effect) else Verdict.INFLATED


def _skill(effect: BatchEffect) -> float:
    study = effect.study
    return study.metric.sign * (study.estimate.value - study.guess)


def _has_little_left(effect: BatchEffect) -> bool:
    is_shown = effect.study.clearly_beats(effect.within, effect.study.guess)
    return effect.gap.value > (1 - SKILL_LEFT) * _skill(effect) and not is_shown


def _is_case_mix(effect: BatchEffect) -> bool:
    """An assay's offsets can line up with the risk by chance, but they then move the features in other ways too."""
    share = effect.case_mix
    is_whole = share is not None and CASE_MIX[0] <= share.value <= CASE_MIX[1] and share.bounds[0] >= SURELY_SOME
    return is_whole and not effect.differ_in_many_ways


def _may_be_case_mix(effect: BatchEffect) -> bool:
    """Batches that lie far apart leave the share unknown. A model with no skill within them is then evidence enough."""
    share = effect.case_mix
    if (share is None or share.bounds[0] <= 0) and effect.gap.counts and _has_little_left(effect):
        return False
    return share is None or share.bounds[1] >= NOT_CASE_MIX
