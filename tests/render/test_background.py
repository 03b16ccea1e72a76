"""Pages drawn in a second process are those drawn in this one."""

import psutil
import pytest
from support import audited, simulated

from reportgen.render import files
from reportgen.render.background import Background


@pytest.fixture(scope="module")
def result():
    return audited(simulated(60), None, only="baseline").result


@pytest.fixture(scope="module")
def expected(result):
    return files.pages(result, ["html"])


def drawing():
    return [child for child in psutil.Process().children() if "reportgen.render.background" in child.cmdline()]


def test_the_files_are_the_same_and_the_process_ends(result, expected, monkeypatch):
    monkeypatch.setattr(files, "pages", lambda *_: pytest.fail("They were drawn in this process."))
    with Background() as background:
        background.start()
        for finding in result.audits:
            background.draw(finding.figures)
        assert background.pages(result, ["html"]) == expected
        (process,) = drawing()
    assert not process.is_running()


def test_the_pages_are_drawn_here_if_the_process_dies(result, expected):
    with Background() as background:
        background.start()
        (process,) = drawing()
        process.kill()
        background.prepare(["pdf"])
        assert background.pages(result, ["html"]) == expected
