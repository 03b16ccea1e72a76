"""Numbers and names as they are written in sentences."""

from collections.abc import Iterable


def number(value: float, digits: int = 2) -> str:
    return f"{value:z,.{digits}f}".replace("-", "−")


def measurement(value: float, digits: int) -> str:
    """A value in a column's own units. Four digits take no comma, since they may be a year."""
    text = number(value, digits)
    return text.replace(",", "") if abs(round(value, digits)) < 10_000 else text


def signed(value: float, digits: int = 2) -> str:
    return ("+" if round(value, digits) > 0 else "") + number(value, digits)


def percent(share: float) -> str:
    """A whole percentage that is 0% or 100% only when the share is."""
    if 0 < share < 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def quoted(name: object) -> str:
    return f"“{name}”"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def uncapitalised(text: str) -> str:
    return text[:1].lower() + text[1:]


def shortened(label: str, width: int) -> str:
    """Cut from the middle, as long names tend to differ at an end."""
    label = " ".join(label.split())
    return label if len(label) <= width else f"{label[: width // 2]}…{label[1 - width // 2 :]}"


def listed(items: Iterable[str], at_most: int = 6) -> str:
    """'a, b and c', or 'a, b and 7 more'."""
    words = list(items)
    if len(words) > at_most:
        words = [*words[: at_most - 1], f"{len(words) - at_most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def p_text(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.{3 if value < 0.1 else 2}f}"


def time_text(time: float) -> str:
    return f"{time:,.6g}"
