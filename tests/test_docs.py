"""The manual's commands run, and its links lead somewhere."""

import json
import re
import runpy
import shlex

import pandas as pd
import pytest
from scipy.special import expit
from support import BRIEF, EXAMPLES, ROOT, cohort

PAGES = [ROOT / "README.md", EXAMPLES / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


@pytest.fixture
def clone(run, tmp_path):
    (tmp_path / "examples").symlink_to(EXAMPLES)
    return run


def test_the_authors_guide_from_table_to_verified_pdf(clone, tmp_path):
    for line in "".join(blocks("authors.md", "sh")).splitlines():
        _, command, *words = shlex.split(line)
        if command == "render":
            (tmp_path / "reportgen.toml").write_text(blocks("authors.md", "toml")[0])
        brief = ["--only", "balance,groups", "--repeats", "1", "--format", "json"] * (command == "audit")
        done = clone(command, *words, *brief)
        assert done.exit_code == 0, done.output
    assert done.stdout.endswith("Verified.\n")
    assert "CC BY" in json.loads((tmp_path / "my-audit" / "dome.json").read_text())["dataset"]["availability"]


@pytest.mark.parametrize("page", ["../README.md", "inputs.md", "scripting.md", "survival.md"])
def test_the_commands_of_the_other_pages(clone, tmp_path, page):
    cohort().rename(columns={"y": "relapse"}).to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "my_model.py").write_text("from sklearn.naive_bayes import GaussianNB as pipeline")
    pd.DataFrame({"row": range(1, 151), "risk": expit(cohort()["x0"])}).to_csv(tmp_path / "risks.csv", index=False)
    (tmp_path / "analysis.R").touch()
    lines = [line for line in "".join(blocks(page, "sh")).splitlines() if line.startswith("reportgen")]
    assert lines
    for _, command, *words in (shlex.split(line, comments=True) for line in lines):
        done = clone(command, *words, *(BRIEF if command == "audit" else ["--jobs", "1"]))
        assert done.exit_code == 0, done.output


def test_the_python_example(clone, tmp_path, capsys):
    exec(blocks("scripting.md", "python")[0])
    assert float(capsys.readouterr().out) > 0.95
    assert (tmp_path / "breast-cancer-audit" / "report.pdf").exists()


def test_the_page_on_audits_is_up_to_date():
    generated = runpy.run_path(str(ROOT / "docs" / "generate_audits.py"))["page"]()
    assert (ROOT / "docs" / "audits.md").read_text(encoding="utf-8") == generated, "Run `make docs`."


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r'(?:\]\(|href="|src=")(?!http)([^)"#]+)', page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
