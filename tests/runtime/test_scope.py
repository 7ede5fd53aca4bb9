import os
import subprocess
import sys

import pytest

SHOW = """
import jax
from bodyself.runtime.scope import in_scope
look = lambda: print(jax.config.jax_default_device, jax.config.jax_enable_x64)
in_scope(look)(), look()
"""


@pytest.mark.parametrize(
    ("chosen", "inside", "outside"),
    [
        ({}, "cpu", "None"),
        ({"JAX_PLATFORMS": "cuda"}, "None", "None"),
        ({"JAX_DEFAULT_DEVICE": "gpu"}, "gpu", "gpu"),
    ],
)
def test_the_processor_is_used_unless_the_user_chooses(chosen, inside, outside):
    environment = {name: x for name, x in os.environ.items() if not name.startswith("JAX_")}
    shown = subprocess.check_output([sys.executable, "-c", SHOW], env=environment | chosen)
    assert shown.decode().split() == [inside, "True", outside, "False"]
