import pandas as pd
import pytest

from bodyself import read

ROLES = ["probe_hz", "texture_hz", "intensity"]


@pytest.mark.parametrize(
    "header",
    [
        ["Probe (Hz)", "Texture [Hz]", "Intensity (µm)"],
        ["PROBE_HZ", "textureHz", "probe_amplitude"],
        ["probe frequency (in Hz)", "object_freq", "INTENSITY"],
    ],
)
def test_tactile_headers_are_recognised(header):
    assert read(pd.DataFrame([[40, 240, 3]], columns=header))[ROLES].iloc[0].tolist() == [
        40,
        240,
        3,
    ]


def test_other_tables_keep_their_own_probe_and_intensity():
    header = ["delay", "probe", "texture (kHz)", "intensity (left)", "intensity (right)"]
    assert set(header) <= set(read(pd.DataFrame([[100, "left", 1, 2, 3]], columns=header)))


def test_empty_cells_of_catch_trials_and_rest_are_zero_and_the_notes_say_so():
    rows = [[0, 40, None], [None, 40, 0], [40, None, 2], [40, 40, None]]
    table = read(pd.DataFrame(rows, columns=ROLES))
    filled = [[0, 40, 0], [0, 40, 0], [40, 0, 2], [40, 40, -1]]
    assert table[ROLES].fillna(-1).to_numpy().tolist() == filled
    notes = table.attrs["reading"]["notes"]
    assert "An empty texture_hz was read as 0: rest (1 of the rows)." in notes
    pd.testing.assert_frame_equal(read(table), table)
