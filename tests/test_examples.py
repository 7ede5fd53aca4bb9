"""The examples and the docs that show them stay true."""

import io
import os
import re
import shlex
import subprocess
import sys

import pandas as pd

from bodyself import cli


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def test_the_stated_command_makes_the_simulated_study(root, monkeypatch, capsys):
    monkeypatch.chdir(root)
    monkeypatch.setattr(cli, "use_compilation_cache", lambda: None)
    [command] = blocks(root / "examples" / "README.md", "sh")
    _, *arguments, _, file = shlex.split(command.replace("\\\n", ""))
    assert cli.main(arguments) == 0
    made = pd.read_csv(io.StringIO(capsys.readouterr().out))
    pd.testing.assert_frame_equal(made, pd.read_csv(file), rtol=1e-12)


def test_the_stated_code_makes_the_simulated_tactile_study(root, monkeypatch, tmp_path):
    [code] = blocks(root / "examples" / "README.md", "python")
    monkeypatch.chdir(tmp_path)
    exec(code.replace('"examples/', f'"{root.as_posix()}/examples/'), {})
    made, kept = (pd.read_csv(x / "touch-detection.csv") for x in (tmp_path, root / "examples"))
    pd.testing.assert_frame_equal(made, kept)


def test_the_docs_show_the_heading_model_whole_in_under_30_lines(root):
    source = (root / "examples" / "heading.py").read_text(encoding="utf-8")
    assert source in blocks(root / "docs" / "own-model.md", "python")
    assert len(source.splitlines()) < 30


def test_the_readmes_example_finds_higher_thresholds_when_active(root, monkeypatch, tmp_path):
    [example] = blocks(root / "README.md", "python")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(example.replace('"examples/', f'"{root.as_posix()}/examples/'), names)
    found = names["study"].parameters.query("model == 'delay-hmm' and parameter == 'threshold'")
    thresholds = found.pivot(index="participant", columns="movement", values="estimate")
    assert len(thresholds) == 23
    assert 15 < (thresholds["active"] - thresholds["passive"]).mean() < 45
    assert (tmp_path / "results" / "fits.csv").is_file()


def test_a_second_command_compiles_nothing_new(root, tmp_path):
    def compiled(hash_seed):
        cache = {"JAX_COMPILATION_CACHE_DIR": str(tmp_path), "PYTHONHASHSEED": hash_seed}
        arguments = ["fit", root / "examples" / "delay-detection.csv", "--model", "fusion"]
        command = [sys.executable, "-m", "bodyself", *arguments]
        subprocess.run(command, env=os.environ | cache, check=True, capture_output=True)
        return {path.name for path in tmp_path.iterdir()}

    first = compiled("1")
    assert first
    assert compiled("2") == first
