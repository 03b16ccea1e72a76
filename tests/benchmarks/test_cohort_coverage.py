from click.testing import CliRunner

from benchmarks.cohorts.__main__ import main


def test_the_board_has_a_row_for_each_interval():
    done = CliRunner().invoke(main, ["--datasets", "2", "--jobs", "1"], catch_exceptions=False)
    rows = [line for line in done.stdout.splitlines() if "spread" in line]
    assert len(rows) == 20
    assert all(row.count(" of 2") == 2 and "inf" not in row for row in rows)
