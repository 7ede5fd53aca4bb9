import pytest

import bodyself
from bodyself import cli


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}


def test_every_example_is_copied(root, tmp_path):
    copied = bodyself.examples(tmp_path / "new" / "folder")
    assert contents(tmp_path / "new" / "folder") == contents(root / "examples")
    assert {file.name for file in copied} == set(contents(root / "examples"))


def test_nothing_is_overwritten_or_written_through_a_link(tmp_path):
    (tmp_path / "heading.py").write_text("mine")
    (tmp_path / "README.md").symlink_to(tmp_path / "elsewhere")
    copied = {file.name for file in bodyself.examples(tmp_path)}
    assert "delay-design.csv" in copied
    assert copied.isdisjoint({"heading.py", "README.md"})
    assert (tmp_path / "heading.py").read_text() == "mine"
    assert not (tmp_path / "elsewhere").exists()
    assert bodyself.examples(tmp_path) == []


def test_the_command_says_what_it_did(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(cli, "use_compilation_cache", lambda: None)
    monkeypatch.chdir(tmp_path)
    assert [cli.main(["examples"]), cli.main(["examples"])] == [0, 0]
    first, second = capsys.readouterr().out.splitlines()
    assert first.startswith("Copied into examples: README.md, ")
    assert second.startswith("Nothing was copied")


@pytest.mark.parametrize(("name", "message"), [("", "name is empty"), ("file", "not a folder")])
def test_what_is_no_folder_is_refused(name, message, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    with pytest.raises(bodyself.InputError, match=message):
        bodyself.examples(name)


def test_an_empty_name_for_the_data_is_not_the_current_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "trials.csv").write_text("participant,delay,detected\na,100,1\n")
    with pytest.raises(bodyself.InputError, match="name is empty"):
        bodyself.fit("")
