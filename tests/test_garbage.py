import gc

import pytest

from datasette_temporal.core.garbage import collecting_seldom


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_overlapping_questions_leave_the_collector_as_it_was(order):
    usual, questions = gc.get_threshold(), [collecting_seldom(), collecting_seldom()]
    for question in questions:
        question.__enter__()
    assert gc.get_threshold()[0] > usual[0]
    for at in order:
        questions[at].__exit__(None, None, None)
    assert gc.get_threshold() == usual
