import pytest

import bodyself
from bodyself.setup.prepare import READING


@pytest.mark.parametrize("option", READING)
def test_attenuation_takes_every_option_for_reading(option):
    with pytest.raises(bodyself.InputError, match=f"--{option} needs a table to read"):
        bodyself.reproduce("attenuation", **{option: "any"})
