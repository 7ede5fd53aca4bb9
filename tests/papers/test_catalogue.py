import pytest

import bodyself
from bodyself.options import READING, in_groups


@pytest.mark.parametrize("option", in_groups(READING), ids=lambda option: option.name)
def test_attenuation_takes_every_option_for_reading(option):
    with pytest.raises(bodyself.InputError, match=f"{option.flag} needs a table to read"):
        bodyself.reproduce("attenuation", **{option.name: {"a": "b"} if option.by_name else "a"})
