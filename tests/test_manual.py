"""The manual's examples run, its links resolve, and it leaves nothing out.

docs/architecture.md describes the comments that mark a block.
"""

import ast
import re
import shlex
from pathlib import Path
from urllib.parse import unquote

import matplotlib.pyplot as plt
import pandas as pd
import pytest

import bodyself
from bodyself import cli

ROOT = Path(__file__).parent.parent
DOCS = sorted(f"docs/{page.name}" for page in (ROOT / "docs").glob("*.md"))
PAGES = ["README.md", "examples/README.md", *DOCS]
BLOCK = re.compile(
    r"^(?:<!-- (not run|file): ([^\n]+) -->\n)?```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE
)


def text(page):
    return (ROOT / page).read_text(encoding="utf-8")


def commands(code):
    """The arguments of each call of bodyself in a shell block, and the file it prints into."""
    for line in re.split(r"\n|&&", code.replace("\\\n", "")):
        words = shlex.split(line.strip().removeprefix("python -m "), comments=True)
        if words[:1] == ["bodyself"]:
            yield (words[1:-2], words[-1]) if ">" in words else (words[1:], None)


def has_examples(page):
    blocks = BLOCK.findall(text(page))
    return any(kind == "python" or (kind == "sh" and any(commands(x))) for *_, kind, x in blocks)


def check_unrun_command(arguments):
    _, given, _ = cli.app.parse_args(arguments, print_error=False, exit_on_error=False)
    for options in given.kwargs.values():
        if hasattr(options, "keywords"):
            options.keywords()


def check_unrun_code(code):
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) == "bodyself":
            assert node.attr in bodyself.__all__


def readme_finds_higher_thresholds_when_active(names):
    found = names["study"].parameters.query("model == 'delay-hmm' and parameter == 'threshold'")
    thresholds = found.pivot(index="participant", columns="movement", values="estimate")
    assert len(thresholds) == 23
    assert 15 < (thresholds["active"] - thresholds["passive"]).mean() < 45
    assert Path("results/report.html").is_file()


def tutorial_finds_what_it_says(names):
    study = names["study"]
    [contrast] = study.contrasts.query("parameter == 'threshold'").itertuples()
    assert (contrast.first, contrast.second) == ("active", "passive")
    assert contrast.lower < -40 < contrast.upper < 0
    assert set(study.fits.query("model != 'bias' and status != 'ok'")["participant"]) == {"sim08"}
    assert [one.who for one in study.run.left_out] == [["sim08"]]
    assert "The detection-curve family wins" in study.summary()
    assert all(Path(folder, "report.html").is_file() for folder in ("pilot", "noise", "drift"))


def recipes_make_the_simulated_files(names):
    kept = ROOT / "examples"
    name = "delay-detection.csv"
    made = pd.read_csv(Path("examples", name))
    pd.testing.assert_frame_equal(made, pd.read_csv(kept / name), rtol=1e-12)
    names = [file.name for file in Path().glob("*.csv")]
    assert len(names) == 9
    for name in names:
        assert Path(name).read_text() == (kept / name).read_text(), name


def agent_finds_the_hand(names):
    assert (names["estimate"].selected, names["trace"]["selected"].iloc[-1]) == ("direct", "direct")
    assert names["estimate"].state == pytest.approx([30], abs=1)
    other = pd.read_csv("arm/trace.csv").query("time > 1 and selected == 'other'")["time"]
    assert [other.min(), other.max()] == pytest.approx([10, 14], abs=0.15)
    assert text("examples/arm.py") in text("docs/agent.md")


CLAIMS = {
    "docs/agent.md": agent_finds_the_hand,
    "README.md": readme_finds_higher_thresholds_when_active,
    "docs/tutorial.md": tutorial_finds_what_it_says,
    "examples/README.md": recipes_make_the_simulated_files,
}


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)))
def test_the_examples_run(page, monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(cli, "use_compilation_cache", lambda: None)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))
    monkeypatch.chdir(tmp_path)
    bodyself.examples()
    names = {}
    for mark, detail, language, code in BLOCK.findall(text(page)):
        if mark == "file":
            Path(detail).write_text(code, encoding="utf-8")
        elif language == "python" and mark:
            check_unrun_code(code)
        elif language == "python":
            exec(compile(code, page, "exec"), names)
            plt.close("all")
        elif language == "sh":
            for arguments, file in commands(code):
                if mark:
                    check_unrun_command(arguments)
                    continue
                capsys.readouterr()
                assert cli.main(arguments) == 0, arguments
                if file:
                    Path(file).write_text(capsys.readouterr().out, encoding="utf-8")
    if page in CLAIMS:
        CLAIMS[page](names)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", text(page)), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_resolves():
    broken = []
    for page in [*PAGES, "CHANGELOG.md"]:
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", BLOCK.sub("", text(page))):
            file, _, anchor = unquote(link).partition("#")
            target = (ROOT / page).parent / file if file else ROOT / page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page, link))
    assert broken == []


def test_the_readme_lists_every_page():
    assert [page for page in DOCS if f"]({page})" not in text("README.md")] == []


@pytest.mark.parametrize("command", [command.__name__ for command in cli.COMMANDS])
def test_the_command_and_its_options_are_listed(command, monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "200")
    cli.main([command, "--help"])
    option = re.compile(r"--[a-z][a-z-]*")
    page = text("docs/commands.md")
    assert f"`bodyself {command}" in page
    assert set(option.findall(capsys.readouterr().out)) <= set(option.findall(page))


def test_every_model_and_public_name_is_listed():
    assert [x for x in bodyself.models()["model"] if f"`{x}`" not in text("docs/choosing.md")] == []
    assert [x for x in bodyself.__all__ if not re.search(rf"`{x}\b", text("docs/python.md"))] == []


def test_the_heading_model_is_shown_whole_in_under_30_lines():
    source = text("examples/heading.py")
    assert source in text("docs/own-model.md")
    assert len(source.splitlines()) < 30
