import pytest
from faults.rig import STRESS

pytest.register_assert_rewrite("faults.scenes")


@pytest.fixture
def report(record_property):
    """Note a figure. The long forms print them all at the end."""
    return lambda text: record_property("figure", text)


def pytest_terminal_summary(terminalreporter):
    if STRESS:
        terminalreporter.section("figures")
        for test in sorted(terminalreporter.getreports("passed"), key=lambda it: it.nodeid):
            for _, text in test.user_properties:
                terminalreporter.line(text)
