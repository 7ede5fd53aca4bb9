import pandas as pd
import pytest

import bodyself

DESIGN = pd.DataFrame({"delay": [0, 100, 200, 300]})
SOURCE = """from toys import COIN
observer = COIN.with_values({"rate": 0.2})
def builder(table):
    return COIN.with_values({"rate": 1 / len(table)})
def broken(table):
    return table["absent"]
number = 3
"""


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "mine.py"
    path.write_text(SOURCE)
    return path


def rate(model):
    return bodyself.predict(model, DESIGN)["detected"][0]


def test_a_file_gives_a_model_or_a_builder_and_is_read_again_when_edited(file):
    assert (rate(f"{file}:observer"), rate(f"{file}:builder")) == (0.2, 0.25)
    file.write_text(SOURCE.replace("0.2", "0.7"))
    assert rate(f"{file}:observer") == 0.7


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("", "Say which object"),
        (":observr", "Did you mean 'observer'"),
        (":number", "neither a Model nor a function"),
        (":broken", r"mine.py, line 6\. KeyError"),
        (".py:observer", "no model file"),
    ],
)
def test_a_wrong_name_gets_a_message(file, ending, message):
    with pytest.raises(bodyself.InputError, match=message):
        rate(f"{file}{ending}")


@pytest.mark.parametrize("line", ["import absent_module", "def oops(:"])
def test_a_file_that_cannot_run_is_blamed_by_line(file, line):
    file.write_text(f"\n{line}\n")
    with pytest.raises(bodyself.InputError, match=r"Reading mine.py failed.*line 2"):
        rate(f"{file}:observer")
