"""Prints docs/audits.md, from the same text as `reportgen explain`."""

import textwrap

from reportgen.audits.battery import AUDITS


def page():
    lines = [
        "# The audits",
        "`reportgen explain AUDIT` prints the same text. [Scores and intervals](scores.md) says when a difference "
        "counts.",
    ]
    for audit in AUDITS:
        lines += [f"## {audit.title} (`{audit.id}`)", audit.question, audit.method]
        lines += [f"**Rule.** {audit.rule}", f"**Limits.** {audit.limits}"]
    return "\n\n".join(textwrap.fill(line, 120, break_on_hyphens=False) for line in lines) + "\n"


if __name__ == "__main__":
    print(page(), end="")
