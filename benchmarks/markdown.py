"""Tables as the manual prints them."""


def markdown(title, rows):
    """Each row is a dictionary from heading to cell."""
    lines = [rows[0], ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return f"### {title}\n\n" + "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
