import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seedscope.core.flags import Flag
from seedscope.germination.calls import call_seeds
from seedscope.germination.history import OBSERVATION, History

NO, YES = 0.02, 0.99


def call(probabilities, *, flags=0, radicles=0, radicle_px=None):
    """Call one seed. A probability of None is a photo in which it was not seen."""
    observed = np.zeros((len(probabilities), 1), OBSERVATION)
    observed["probability"][:, 0] = np.array(probabilities, float)
    unseen = np.isnan(observed["probability"][:, 0])
    observed["candidate"][unseen] = -1
    observed["flags"][:, 0] = np.array(flags) | unseen * int(Flag.HIDDEN)
    observed["radicle_px"][:, 0] = radicles
    history = History(np.arange(len(observed)), observed, np.ones(len(observed)), Flag(0), 20)
    calls = call_seeds(history, radicle_px=radicle_px)
    return int(calls.last_not[0]), int(calls.first[0]), Flag(int(calls.flags[0]))


@pytest.mark.parametrize(
    ("probabilities", "expected"),
    [
        ([NO, NO, NO, YES, YES], (2, 3, Flag(0))),
        ([NO] * 5, (4, -1, Flag(0))),
        ([YES] * 5, (-1, 0, Flag.LEFT_CENSORED)),
        ([NO, NO, YES, NO, NO, NO], (5, -1, Flag(0))),
        ([YES, *[NO] * 7], (7, -1, Flag(0))),
        ([NO, NO, YES, YES, YES, NO, YES, YES], (1, 2, Flag(0))),
        ([NO, NO, None, None, YES, YES], (1, 4, Flag(0))),
        ([NO, NO, None, None], (1, -1, Flag.REMOVED)),
        ([NO, YES, YES, None], (0, 1, Flag.REMOVED)),
        ([0.7] * 8, (7, -1, Flag.UNCERTAIN)),
        ([0.7] * 5 + [0.999] * 3, (4, 5, Flag(0))),
        ([0.6], (-1, 0, Flag.UNCERTAIN)),
    ],
)
def test_intervals(probabilities, expected):
    assert call(probabilities) == expected


@pytest.mark.parametrize("fault", [Flag.DARK, Flag.GLARE, Flag.BLURRED])
def test_a_bad_last_photo_germinates_nothing(fault):
    assert call([NO, NO, NO, YES], flags=[0, 0, 0, fault])[:2] == (2, -1)


def test_a_length_criterion_ignores_one_stray_measurement():
    probabilities, radicles = [NO, NO, *[YES] * 6], [0, 50, 2, 40, 6, 8, 12, 14]
    assert call(probabilities, radicles=radicles, radicle_px=10)[:2] == (5, 6)
    assert call(probabilities, radicles=radicles, radicle_px=30)[:2] == (7, -1)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30))
def test_any_history_gives_one_interval(probabilities):
    last_not, first, _ = call(probabilities)
    assert last_not + 1 == (first if first >= 0 else len(probabilities))
