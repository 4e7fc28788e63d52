import pytest
from faults.rig import STRESS

pytest.register_assert_rewrite("faults.scenes")


@pytest.fixture
def report(capsys):
    """Print a figure, in the long form only."""

    def show(text):
        if STRESS:
            with capsys.disabled():
                print(f"\n{text}")

    return show
