import hashlib
import json

import pandas as pd
import pytest

from bodyself.errors import InputError
from bodyself.output.folder import check_writable, read_folder, write_folder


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
    edit_record(tmp_path / "out", files={"../mine.csv": hashlib.sha256().hexdigest()})
    with pytest.raises(InputError):
        save(tmp_path / "out", 2, names=["c.csv"])
    assert (tmp_path / "mine.csv").exists()


@pytest.mark.parametrize("name", ["a.csv", "run.json"])
def test_a_file_of_ours_that_the_user_edited_is_theirs(tmp_path, name):
    save(tmp_path, 1)
    (tmp_path / name).write_text((tmp_path / name).read_text().replace("1", "0", 1))
    before = contents(tmp_path)
    with pytest.raises(InputError, match=f"{name} has changed since"):
        save(tmp_path, 2)
    assert contents(tmp_path) == before


def test_an_edited_file_stays_when_the_new_results_lack_it(tmp_path):
    save(tmp_path, 1)
    (tmp_path / "b.csv").write_text("mine")
    save(tmp_path, 2, names=["a.csv"])
    assert (tmp_path / "b.csv").read_text() == "mine"


@pytest.mark.parametrize("target", ["moved.csv", "nowhere"])
def test_a_link_is_never_replaced(tmp_path, target):
    save(tmp_path, 1)
    (tmp_path / "a.csv").rename(tmp_path / "moved.csv")
    (tmp_path / "a.csv").symlink_to(target)
    with pytest.raises(InputError, match=r"a\.csv has changed"):
        save(tmp_path, 2)
    assert (tmp_path / "a.csv").is_symlink()


def test_a_file_that_appears_during_the_save_is_kept(tmp_path):
    def slow(path):
        path.touch()
        (tmp_path / "a.csv").write_text("mine")

    with pytest.raises(InputError, match=r"a\.csv was not written"):
        save(tmp_path, 1, figure=slow)
    assert contents(tmp_path) == {"a.csv": b"mine"}


def test_other_line_endings_and_deleted_files_are_no_obstacle(tmp_path):
    save(tmp_path, 1)
    (tmp_path / "a.csv").write_bytes(b"x\n1\n")
    (tmp_path / "b.csv").unlink()
    save(tmp_path, 2)
    assert read_folder(tmp_path, "fit")[1]["seed"] == 2


def test_reading_says_what_is_wrong(tmp_path):
    with pytest.raises(InputError, match="holds no results"):
        read_folder(tmp_path, "fit")
    save(tmp_path, 1)
    (tmp_path / "a.csv").write_text("x\n")
    with pytest.raises(InputError, match=r"a\.csv is missing or has been changed"):
        read_folder(tmp_path, "fit")
    edit_record(tmp_path, format=99)
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        read_folder(tmp_path, "fit")
