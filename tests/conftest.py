import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def real_data():
    """The folder of published human data, which is not part of the repository."""
    folder = Path(os.environ.get("BODYSELF_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the published data are absent: set BODYSELF_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def reference():
    """Known answers from an independent NumPy implementation."""
    return ROOT / "tests" / "reference"
