import errno
import json
from pathlib import Path

import pandas as pd
import pytest

from bodyself.errors import InputError
from bodyself.results.folder import check_writable, read_folder, write_folder


def save(folder, number, names=("a.csv", "b.csv"), command="fit", **more):
    tables = {name: pd.DataFrame({"x": [number]}) for name in names}
    write_folder(folder, command, tables | more, {"bodyself": "0.1.0", "seed": number})


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


def edit_record(folder, **changes):
    path = folder / "run.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_saving_again_replaces_our_files_and_keeps_the_users(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    save(tmp_path, 1)
    save(tmp_path, 2, names=["a.csv"])
    assert set(contents(tmp_path)) == {"notes.txt", "a.csv", "run.json"}
    tables, run = read_folder(tmp_path, "fit")
    assert (tables["a.csv"].loc[0, "x"], run) == (2, {"bodyself": "0.1.0", "seed": 2})


@pytest.mark.parametrize("name", ["a.csv", "run.json"])
def test_a_foreign_file_is_never_overwritten(tmp_path, name):
    (tmp_path / name).write_text('{"files": ["a.csv", "run.json"]}')
    before = contents(tmp_path)
    with pytest.raises(InputError, match=f"{name} was not written by bodyself"):
        save(tmp_path, 1)
    assert contents(tmp_path) == before


def test_another_commands_results_are_kept(tmp_path):
    save(tmp_path, 1)
    with pytest.raises(InputError, match="holds the results of `fit`"):
        save(tmp_path, 2, names=["c.csv"], command="explain")


def test_a_file_is_not_a_folder(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="is not one"):
        check_writable(tmp_path / "file" / "results", "fit", [])


def test_an_edited_record_cannot_delete_outside_the_folder(tmp_path):
    (tmp_path / "mine.csv").touch()
    save(tmp_path / "out", 1)
    edit_record(tmp_path / "out", files=["a.csv", "b.csv", "run.json", "../mine.csv"])
    save(tmp_path / "out", 2)
    assert (tmp_path / "mine.csv").exists()


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "full"), KeyboardInterrupt()])
def test_a_failure_while_writing_leaves_the_earlier_results(tmp_path, failure):
    def fail(path):
        path.write_text("half")
        raise failure

    save(tmp_path, 1)
    before = contents(tmp_path)
    with pytest.raises(type(failure)):
        save(tmp_path, 2, figure=fail)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("moves", range(3))
def test_an_interrupted_swap_is_finished_by_the_next_reader(tmp_path, monkeypatch, moves):
    save(tmp_path, 1, names=["a.csv", "old.csv"])
    allowed, replace = iter(range(moves)), Path.replace

    def dying(path, target):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", dying)
        with pytest.raises(KeyboardInterrupt):
            save(tmp_path, 2)
    tables, run = read_folder(tmp_path, "fit")
    assert [run["seed"], *(table.loc[0, "x"] for table in tables.values())] == [2, 2, 2]
    assert set(contents(tmp_path)) == {"a.csv", "b.csv", "run.json"}


def test_reading_says_what_is_wrong(tmp_path):
    with pytest.raises(InputError, match="holds no results"):
        read_folder(tmp_path, "fit")
    save(tmp_path, 1)
    (tmp_path / "a.csv").write_text("x\nword\n")
    with pytest.raises(InputError, match=r"a\.csv is missing or has been changed"):
        read_folder(tmp_path, "fit")
    edit_record(tmp_path, format=99)
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        read_folder(tmp_path, "fit")
