import os
from pathlib import Path

import pytest
from hypothesis import settings

# Test workers share the cores, and threads that wait on each other are far slower than one.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of published data sets that the project may not embed."""
    folder = os.environ.get("FAIRREP_TEST_DATA")
    if not folder:
        pytest.skip("needs published data: set FAIRREP_TEST_DATA (see docs/development.md)")
    return Path(folder)
