import json

import h5py
import pandas as pd
import pytest
import xarray as xr
from results.made_up import made_up_study

from bodyself.errors import InputError
from bodyself.results import check_folder, load


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    study = made_up_study(["007", "NA", "=1+1", "$x^$", "../a", "被験者"], levels=["01", "$_^$"])
    folder = tmp_path_factory.mktemp("study") / "new" / "results"
    study.save(folder)
    return study, folder


def test_load_gives_back_everything(saved):
    study, folder = saved
    loaded = load(folder)
    for name in ("fits", "parameters", "comparison", "predictions", "curves"):
        pd.testing.assert_frame_equal(getattr(loaded, name), getattr(study, name), check_exact=True)
    xr.testing.assert_identical(loaded.draws, study.draws)
    assert loaded.run == study.run
    assert loaded.summary() + "\n" == (folder / "summary.txt").read_text(encoding="utf-8")
    assert "6 participants by movement" in repr(loaded)


def test_draws_are_in_the_posterior_group(saved):
    with h5py.File(saved[1] / "draws.nc") as file:
        assert file["posterior/chain.stay[side=a%2Fb%20c%252F]"].shape == (1, 5, 12)


def test_the_early_check_knows_every_file_that_saving_writes(saved, tmp_path):
    _, folder = saved
    check_folder(folder)
    names = json.loads((folder / "run.json").read_text(encoding="utf-8"))["files"]
    assert set(names) == {path.name for path in folder.iterdir()}
    for name in names:
        (tmp_path / name).touch()
        with pytest.raises(InputError, match=name):
            check_folder(tmp_path)
        (tmp_path / name).unlink()
