"""One study in many layouts; and who is who, and which trials are copies."""

import json
import multiprocessing
import struct

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat

import bodyself
from bodyself import InputError, read

KEYS = ["group", "person", "session", "delay", "repeat"]


def study(seed=0, people=3, repeats=12):
    levels = [
        ["ctl", "pat"],
        [f"p{x}" for x in range(people)],
        ["1", "2"],
        [0, 90, 250],
        range(repeats),
    ]
    table = pd.MultiIndex.from_product(levels, names=KEYS).to_frame(index=False)
    return table.assign(detected=np.random.default_rng(seed).integers(2, size=len(table)))


def save(table, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".mat":
        savemat(path, {"data": table.to_numpy()})
    elif path.suffix == ".json":
        table.to_json(path, orient="records")
    else:
        table.to_csv(path, index=False, sep="\t" if path.suffix == ".tsv" else ",")


def long(table, folder, ending):
    save(table.rename(columns={"person": "subject"}), folder / f"all{ending}")
    return {}


def wide(table, folder, ending):
    rows = table.pivot(index=KEYS[:2], columns=KEYS[2:], values="detected")
    rows.columns = [f"s{a}_at_{b}_{c}" for a, b, c in rows.columns]
    save(rows.rename_axis(["group", "ID"]).reset_index(), folder / f"all{ending}")
    return {"wide": {"detected": "s{session}_at_{delay}_{repeat}"}}


def by_person(table, folder, ending):
    for (group, person), own in table.groupby(KEYS[:2]):
        save(own.drop(columns=KEYS[:2]), folder / group / f"exp_{person}{ending}")
    return {"path": "{group}/exp_{participant}"}


def by_session(table, folder, ending):
    for (group, person, session), own in table.groupby(KEYS[:3]):
        save(own[["delay", "detected"]], folder / f"{group}-{person}_day{session}.mat")
    return {"path": "{group}-{participant}_day{session}.mat", "column": {"delay": 1, "detected": 2}}


def bids(table, folder, ending):
    table = table.assign(sub="sub-" + table["group"] + table["person"], delay=table["delay"] / 100)
    listing = table[["sub", "group"]].drop_duplicates().rename(columns={"sub": "participant_id"})
    save(listing, folder / "participants.tsv")
    (folder / "beh.json").write_text('{"delay": {"Units": "min"}}')
    (folder / "task-other_beh.json").write_text('{"delay": {"Units": "us"}}')
    for (sub, session), own in table.groupby(["sub", "session"]):
        name = f"{sub}/ses-{session}/beh/{sub}_ses-{session}_task-lag_beh.tsv"
        save(own[["delay", "detected"]].assign(delay=own["delay"] / 10), folder / name)
        (folder / sub / f"{sub}_task-lag_beh.json").write_text('{"delay": {"Units": "s"}}')
        days = pd.DataFrame({"session_id": ["ses-1", "ses-2"], "session": [1, 2]})
        save(days, folder / sub / f"{sub}_sessions.tsv")
    return {}


@pytest.mark.parametrize("layout", [long, wide, by_person, by_session, bids])
@settings(max_examples=6)
@given(
    st.integers(0, 99),
    st.integers(2, 4),
    st.integers(1, 5),
    st.sampled_from([".csv", ".tsv", ".json"]),
)
def test_any_layout_gives_the_same_trials(tmp_path_factory, layout, seed, people, repeats, ending):
    known, folder = study(seed, people, repeats), tmp_path_factory.mktemp("study")
    options = layout(known.sample(frac=1, random_state=seed), folder, ending)
    table = read(folder, between="group", **options)
    assert table["participant"].nunique() == 2 * people
    found = table.assign(person=table["participant"].str[-2:], session=table["session"].astype(str))
    columns = [*KEYS[:4], "detected"]
    assert sorted(found[columns].to_numpy().tolist()) == sorted(known[columns].to_numpy().tolist())
    assert table.attrs["reading"]["left_out"] == {}


@pytest.fixture
def folder(tmp_path):
    """A file for each of three people."""
    table = study().query("group == 'ctl'").rename(columns={"person": "subject"})
    for name, own in table.groupby("subject"):
        save(own, tmp_path / f"{name}.csv")
    return tmp_path, table


def test_a_sorted_merge_or_a_repeated_block_counts_once(folder):
    path, table = folder
    save(table.sort_values(["delay", "detected"]).assign(age=20), path / "all.csv")
    assert read(path)["age"].tolist() == [20] * len(table)
    save(pd.concat([table, table.query("subject == 'p1'")]), path / "all.csv")
    assert len(read(path / "all.csv")) == len(table)


def test_a_cut_down_merge_and_a_copy_under_another_name_are_asked_about(folder):
    path, table = folder
    save(table.query("repeat > 1"), path / "clean.csv")
    with pytest.raises(InputError, match=r"come again from .*clean.csv.*--skip"):
        read(path)
    save(table.query("subject == 'p1'").assign(subject="p7"), path / "p7.csv")
    with pytest.raises(InputError, match=r"p7.csv, row 2, under other labels"):
        read(path, skip="clean*")
    assert len(read(path, skip=["clean*", "p7.csv"])) == len(table)


def test_people_with_the_same_few_answers_are_two_people(tmp_path):
    for name in ("ann", "bob"):
        save(study(repeats=4)[["delay", "detected"]][:12], tmp_path / f"few/{name}.csv")
        perfect = pd.DataFrame({"delay": [0, 400] * 100, "detected": [0, 1] * 100})
        save(perfect, tmp_path / f"perfect/{name}.csv")
    assert [len(read(tmp_path / name)) for name in ("few", "perfect")] == [24, 400]


@pytest.mark.parametrize(
    ("names", "asks"),
    [
        ("s01b1 s01b2 s02b1", True),
        ("p1_session_1 p1_session_2", True),
        ("pre post", True),
        ("ctl/p1 ctl/p2 pat/p3", True),
        ("C01 C02 P01", False),
        ("01_exp_2024-01-05 02_exp_2024-01-05", False),
    ],
)
def test_files_that_may_be_one_persons_are_asked_about(tmp_path, names, asks):
    for seed, name in enumerate(names.split()):
        save(study(seed)[["delay", "detected"]], tmp_path / f"{name}.csv")
    if asks:
        with pytest.raises(InputError, match="one person's or two"):
            read(tmp_path)
    table = read(tmp_path, path="{participant}" if asks else None)
    assert table["participant"].nunique() == len(names.split())


def test_names_that_start_again_in_each_groups_file_are_asked_about(tmp_path):
    for group, own in study().rename(columns={"person": "subject"}).groupby("group"):
        save(own.drop(columns="group"), tmp_path / f"{group}.csv")
    with pytest.raises(InputError, match="two of one name"):
        read(tmp_path)
    assert read(tmp_path, path="{arm}.csv", between="arm")["participant"].nunique() == 6
    with pytest.raises(InputError, match=r"pat.csv does not end like --path 'c{arm}.csv'"):
        read(tmp_path, path="c{arm}.csv")


def test_the_published_wide_tables_are_read_as_they_are(real_data):
    ratings = read(real_data / "rubber-hand-ratings", wide={"rating": "Q{item}_{stroking}"})
    means = ratings.query("item <= 3").groupby("stroking")["rating"].mean()
    assert (len(ratings), means["syn"] - means["asyn"]) == (600, pytest.approx(2.23, abs=0.01))
    wide = {"measure": "{grasp}_{time}_sp", "rating": "{grasp}_{time}_own"}
    grasp = read(real_data / "grasp-illusion/experiment-1.csv", wide=wide)
    means = grasp.groupby(["time", "grasp"])["measure"].mean()["start"]
    assert means["grasp"] - means["no_grasp"] == pytest.approx(-5.33, abs=0.01)
    assert (len(grasp), grasp["participant"].nunique(), grasp["rating"].count()) == (120, 30, 60)


def test_a_pattern_that_splits_two_ways_and_rows_without_names_are_asked_about():
    table = pd.DataFrame(1, range(2), [f"{a}_{b}_{c}" for a in "ab" for b in "cd" for c in "ef"])
    with pytest.raises(InputError, match="in two ways"):
        read(table, wide={"detected": "{x}_{y}"})
    with pytest.raises(InputError, match="no column names the participant of each row"):
        read(table, wide={"detected": "{x:l}_{y}"})


def test_labels_given_once_for_a_block_are_not_lost():
    table = pd.DataFrame({"task": ["a", *[None] * 7, "b", *[None] * 7], "delay": 50, "detected": 1})
    with pytest.raises(InputError, match="task=filled"):
        read(table, where={"task": "a"})
    assert len(read(table, where={"task": "a"}, compute={"task": "filled(task)"})) == 8


def test_a_total_in_any_language_is_left_out():
    rows = pd.DataFrame({"subject": [*"aaabbb"], "delay": 50, "same": [1, 2, 3] * 2, "trials": 9})
    rows.loc[6] = ["Yhteensä", None, 12, 54]
    assert read(rows).attrs["reading"]["left_out"] == {"a total of other rows": 1}


def test_matlab_strings_are_passed_over_and_a_paths_last_part_names_its_column(tmp_path):
    def element(kind, content):
        return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)

    def string(name):
        handle = [
            (6, struct.pack("<II", 13, 0)),
            (5, struct.pack("<ii", 1, 1)),
            (1, b""),
            (6, bytes(4)),
        ]
        parts = [(6, struct.pack("<II", 17, 0)), (1, name), (1, b"MCOS"), (1, b"string")]
        parts.append((14, b"".join(element(*x) for x in handle)))
        return element(14, b"".join(element(*x) for x in parts))

    path = tmp_path / "p1.mat"
    savemat(path, {"run": {"delay": [0, 90], "detected": [0, 1], "hand": [1, 2]}})
    path.write_bytes(path.read_bytes() + string(b"who") + string(b"when"))
    assert read(path, where={"hand": 2})["delay"].tolist() == [90]
    assert bodyself.fit(path, "bias", by="hand").run.by == ["run.hand"]


def test_a_block_of_answers_is_no_list_of_keys(tmp_path):
    blocks = [{"delay": 0, "detected": [0, 0, 1, 0]}, {"delay": 90, "detected": [1, 1, 1, 1]}]
    (tmp_path / "a.json").write_text(json.dumps(blocks))
    assert len(read(tmp_path / "a.json")) == 8


@pytest.mark.parametrize("data", [[pd.DataFrame({"delay": [1]})], np.ones((3, 2)), 7, {"a": [1]}])
def test_what_is_no_table_gets_a_message(data):
    with pytest.raises(InputError, match="one DataFrame"):
        read(data)


def test_arrow_views_are_labels():
    names = pd.array(
        pa.array(["ann", "bob", None], pa.string_view()), pd.ArrowDtype(pa.string_view())
    )
    table = read(pd.DataFrame({"subject": names, "delay": 50, "detected": [0, 1, None]}))
    assert table["participant"].tolist() == ["ann", "bob"]


def test_a_hundred_levels_to_vary_over_are_refused():
    table = pd.DataFrame({"delay": 50, "detected": 1, "trial": range(100)})
    with pytest.raises(InputError, match=r"100 levels are over the limit of 24.*--trend"):
        bodyself.fit(table, "bias", vary={"p_yes": "trial"})


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_worker_is_told_and_does_not_hang():
    table = pd.DataFrame({"delay": [50], "detected": [1]})
    bodyself.predict("bias", table)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert len(pool.apply_async(read, [table]).get(30)) == 1
        with pytest.raises(InputError, match="spawn"):
            pool.apply_async(bodyself.fit, [table]).get(30)


def curve(seed, trials=120, **labels):
    random = np.random.default_rng(seed)
    delay = random.choice([0, 83, 167, 250, 333, 417], trials)
    detected = 1 * (random.logistic(200, 50, trials) < delay)
    return pd.DataFrame(labels | {"delay": delay, "detected": detected})


A, B, C = curve(1, subject="a"), curve(2, subject="a"), curve(3, subject="c")
SHORT = [curve(seed, 40, subject=f"p{seed}") for seed in range(20)]
STEPS = pd.DataFrame({"delay": range(20, 420, 10), "detected": [0] * 20 + [1] * 20})


@pytest.mark.parametrize(
    ("files", "outcome"),
    [
        ({"a_1": [A], "a_2": [B], "a_all": [A, B]}, 240),
        ({"a": [A], "a_autosave": [A[:100]], "c": [C]}, 240),
        ({"all": [A, B, A, C]}, 360),
        ({"all": SHORT + SHORT}, 800),
        ({"a": [A], "c": [C], "all": [A.assign(subject=1), C.assign(subject=2)]}, "other labels"),
        (
            {
                "a": [A],
                "c": [C],
                "all": [x.sort_values("delay").assign(subject=i) for i, x in enumerate([A, C])],
            },
            "other labels",
        ),
        ({"a": [A], "fixed": [A.assign(delay=A["delay"].mask(A.index == 60, 5))]}, "in part"),
        ({"ann": [STEPS], "bob": [STEPS]}, 80),
        ({"ann": [STEPS, STEPS]}, 80),
        ({"control_1": [A], "patient_1": [B], "control_2": [C]}, "two of one name"),
        (
            {
                "old": [A.assign(date=1), C.assign(date=1)],
                "young": [curve(x, subject=y, date=2) for x, y in [(4, "a"), (5, "c")]],
            },
            "two of one name",
        ),
    ],
)
def test_runs_that_come_again(tmp_path, files, outcome):
    for name, parts in files.items():
        save(pd.concat(parts), tmp_path / f"{name}.csv")
    if isinstance(outcome, int):
        assert len(read(tmp_path)) == outcome
    else:
        with pytest.raises(InputError, match=outcome):
            read(tmp_path)


def test_a_field_that_is_rightly_constant_does_not_split_people(tmp_path):
    for seed, name in enumerate(["01_lag_2024_Mar_4", "01_lag_2024_Apr_5", "02_lag_2024_Apr_6"]):
        save(curve(seed), tmp_path / f"{name}.csv")
    assert set(read(tmp_path, path="{participant}_{task}_{date}")["participant"]) == {"01", "02"}
    with pytest.raises(InputError, match="matches no file"):
        read(tmp_path, skip=".")


def test_a_last_row_is_a_total_only_if_it_must_be():
    counts = pd.DataFrame({"delay": [0, 100, 200, 300], "detected": [0, 2, 5, 7], "trials": 20})
    assert len(read(counts.assign(share=counts["detected"] * 5))) == 4
    assert len(read(pd.concat([counts, counts.sum().to_frame().T]))) == 4


def test_stimulus_levels_may_be_the_header(tmp_path):
    (tmp_path / "a.csv").write_text("subject,-200,0,200\na,0,0,1\nb,0,1,1\n")
    table = read(tmp_path / "a.csv", wide={"detected": "{delay}"})
    assert table.groupby("delay")["detected"].sum().to_dict() == {-200: 0, 0: 1, 200: 2}


def test_the_same_people_at_each_site_can_have_a_parameter_vary_with_it():
    table = pd.concat([curve(0, 20, subject=x, site=y) for x in "ab" for y in ("hand", "foot")])
    found = bodyself.fit(table, "bias", within="site", vary={"p_yes": "site"}, pool=False)
    assert len(found.fits) == 2
