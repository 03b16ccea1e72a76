"""The reviewer's checklist: known pitfalls with their status in this run."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec

from reportgen.results import Finding, Result, Status

NOT_RUN = "An audit that looks for this pitfall was turned off or crashed."
NO_SCRIPT = "Only a rerun of the paper’s own script can rule this out (--script)."


class Pitfall(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    id: str
    title: str
    audits: list[str]  # It is clear only if the first of them ran; the others may have had nothing to work on.
    clear: str
    unchecked: str = "This table lacks what the check needs."
    needs: str = ""  # An option without which the audits do not bear on it.
    by_script: str = ""  # Where only a script at chance on shuffled labels can clear it, what that shows.

    @property
    def audit_ids(self) -> list[str]:
        return [name.partition(".")[0] for name in self.audits]


class _Lists(msgspec.Struct, frozen=True):
    pitfalls: dict[str, list[Pitfall]]


@dataclass(frozen=True)
class PitfallRow:
    pitfall: Pitfall
    status: Status
    text: str
    evidence: list[Finding]


@cache
def lists() -> _Lists:
    return msgspec.toml.decode(Path(__file__).with_suffix(".toml").read_bytes(), type=_Lists)


def rows(result: Result) -> dict[str, list[PitfallRow]]:
    """A finding is quoted under the first pitfall that it bears on, and referred to after that."""
    quoted_under: dict[str, str] = {}
    sections: dict[str, list[PitfallRow]] = {}
    for section, pitfalls in lists().pitfalls.items():
        for pitfall in pitfalls:
            checked, flagged = _findings(pitfall, result)
            is_clear = _all_were_tried(pitfall, result) and bool(checked) and checked[0].id == pitfall.audit_ids[0]
            is_answered = bool(pitfall.by_script) and script_passed(result)
            # The script has been seen to step around the trap too.
            flagged = [finding for finding in flagged if not (is_answered and finding.status == "avoided")]
            if flagged:
                first = quoted_under.setdefault(flagged[0].id, pitfall.id)
                text = flagged[0].summary if first == pitfall.id else f"The finding under {first} applies here too."
                row = PitfallRow(pitfall, flagged[0].status, text, flagged)
            elif is_answered:
                row = PitfallRow(pitfall, "pass", pitfall.by_script, checked)
            elif pitfall.by_script:
                row = PitfallRow(pitfall, "skipped", f"{pitfall.clear * is_clear} {NO_SCRIPT}".lstrip(), checked)
            elif is_clear:
                row = PitfallRow(pitfall, "pass", pitfall.clear, checked)
            else:
                why = pitfall.unchecked if _all_were_tried(pitfall, result) else NOT_RUN
                row = PitfallRow(pitfall, "skipped", why, checked)
            sections.setdefault(section, []).append(row)
    return sections


def script_passed(result: Result) -> bool:
    return (finding := result.finding("script")) is not None and finding.status == "pass"


def _findings(pitfall: Pitfall, result: Result) -> tuple[list[Finding], list[Finding]]:
    """Those that ran, and of them, worst first, those that found this pitfall."""
    checked, flagged = {}, {}
    for name in pitfall.audits if not pitfall.needs or result.settings.get(pitfall.needs) else []:
        audit, _, cause = name.partition(".")
        if finding := result.finding(audit):
            checked[audit] = finding
            if cause in finding.causes if cause else finding.needs_attention:
                flagged[audit] = finding
    return list(checked.values()), sorted(flagged.values(), key=lambda finding: finding.rank)


def _all_were_tried(pitfall: Pitfall, result: Result) -> bool:
    crashed = {finding.id for finding in result.audits if finding.status == "error"}
    return not (crashed | result.turned_off) & (set(pitfall.audit_ids) - {"script"})
