# SPDX-License-Identifier: GPL-2.0
"""The second try for tests from which time was stolen hides no other failure."""

import itertools

import pytest

from steal import again_if_stolen

pytestmark = pytest.mark.shares


def attempt(results, stolen_each):
    def test():
        assert results.pop(0), "wrong time"

    again_if_stolen(test, itertools.count(0, stolen_each).__next__)()


def test_a_failure_on_a_quiet_machine_stands():
    with pytest.raises(AssertionError):
        attempt([False, True], 0)


def test_a_second_try_shows_the_first():
    with pytest.warns(UserWarning, match="stolen from this:\nwrong time"):
        attempt([False, True], 60)


def test_there_is_no_third_try():
    with pytest.warns(UserWarning), pytest.raises(AssertionError):
        attempt([False, False, True], 60)
