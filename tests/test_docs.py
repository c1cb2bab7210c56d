"""The documents' examples run, and their links lead somewhere."""

import re
import shlex

import pytest

from tests.commands import ROOT, fairrep, loans

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/auditing.md"])
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = blocks(page, "python")
    assert "assert" in "".join(examples)
    exec("\n".join(examples), {})


def test_the_readmes_commands_run(tmp_path):
    loans(600).to_csv(tmp_path / "loans.csv", index=False)
    loans(300, seed=1).to_csv(tmp_path / "new.csv", index=False)
    lines = "".join(blocks("README.md", "sh")).splitlines()
    commands = [
        shlex.split(line, comments=True)[1:]
        for line in lines
        if re.match("fairrep (fit|predict|audit)", line)
    ]
    assert [command[0] for command in commands] == ["fit", "predict", "audit"]
    for command in commands:
        fairrep(*command, cwd=tmp_path)
    assert (tmp_path / "audit1/report.html").is_file()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
            assert anchor in slugs, f"{path}#{anchor}"
