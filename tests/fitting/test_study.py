import json
import shutil

import h5py
import pandas as pd
import pytest
import xarray as xr
from made_up import made_up_study

import bodyself
from bodyself.errors import InputError
from bodyself.fitting.study import Study, load
from bodyself.output.record import BOOKKEEPING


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
        assert file["posterior/chain.stay[side=a%2Fb%20c%252F]"].shape == (1, 5, 6, 2)


def test_the_early_check_knows_every_file_that_saving_writes(saved, tmp_path):
    _, folder = saved
    Study.check_folder(folder)
    names = ["run.json", *json.loads((folder / "run.json").read_text(encoding="utf-8"))["files"]]
    assert set(names) == {path.name for path in folder.iterdir()}
    for name in names:
        (tmp_path / name).touch()
        with pytest.raises(InputError, match=name):
            Study.check_folder(tmp_path)
        (tmp_path / name).unlink()


# Never remade: later versions must read it as it is. It came from
#   bodyself simulate bias design.csv --participants 3 > trials.csv
#   bodyself fit trials.csv --model bias --by hand --out format-1
# with design.csv holding `hand,delay,trials` as `007,0,20` and `=left,0,20`; and so did format-2.
@pytest.fixture
def kept(reference, tmp_path):
    return shutil.copytree(reference / "format-1", tmp_path / "kept")


def test_a_folder_in_format_1_loads(kept):
    study = load(kept)
    assert set(study.fits["hand"]) == set(study.draws["hand"].values) == {"007", "=left"}
    medians = study.draws["bias.p_yes"].median(["chain", "draw"])
    assert study.parameters["estimate"].tolist() == pytest.approx(medians.values, abs=0.02)
    assert "3 participants" in study.summary()


@pytest.mark.parametrize("format", [1, 2])
def test_a_released_format_keeps_every_number_and_its_report_is_rebuilt(
    reference, tmp_path, format
):
    saved = reference / f"format-{format}"
    folder = shutil.copytree(saved, tmp_path / "kept")
    first = load(folder)
    page = bodyself.report(folder).read_text(encoding="utf-8")
    again = load(folder)
    for file in saved.glob("*.csv"):
        written = (
            pd.read_csv(file, engine="pyarrow").select_dtypes("number").dropna(axis=1, how="all")
        )
        written = written.drop(columns=["hand", "first"], errors="ignore")
        for study in (first, again):
            found = getattr(study, file.stem)[written.columns]
            pd.testing.assert_frame_equal(found, written, check_exact=True, check_dtype=False)
    xr.testing.assert_identical(again.draws, first.draws)
    assert again.summary() == first.summary()
    assert "p_yes, hand==left minus 007" in first.summary()
    assert ("Fit again" in first.summary().replace("\n   ", "")) == (format == 1)
    assert ("Paule and Mandel" in page) == (format == 1)


def test_the_present_format_is_saved_with_the_same_record(reference):
    record = json.loads((reference / "format-2" / "run.json").read_text(encoding="utf-8"))
    expected = {key: value for key, value in record.items() if key not in BOOKKEEPING}
    assert load(reference / "format-2").run.as_dict() == expected


def test_a_record_that_lacks_a_field_is_named(kept):
    record = json.loads((kept / "run.json").read_text(encoding="utf-8"))
    del record["responses"]
    (kept / "run.json").write_text(json.dumps(record), encoding="utf-8")
    with pytest.raises(InputError, match=r"run\.json .* lacks .*responses"):
        load(kept)


def test_a_pooled_study_in_format_1_gets_its_report(reference, tmp_path):
    """It came from the same trials with five participants, and `--pool`."""
    folder = shutil.copytree(reference / "format-1-pooled", tmp_path / "kept")
    assert "Gibbs" in bodyself.report(folder).read_text(encoding="utf-8")
    assert "typical p_yes at hand=007" in load(folder).summary()


@pytest.mark.parametrize("name", ["fits.csv", "draws.nc", "run.json"])
def test_a_file_cut_short_or_missing_is_named(kept, name):
    content = (kept / name).read_bytes()
    (kept / name).write_bytes(content[: content.index(b"\n") + 1])
    with pytest.raises(InputError, match=f"{name} is missing or"):
        load(kept)
    (kept / name).unlink()
    with pytest.raises(InputError, match=f"{name} is missing or"):
        load(kept)
