import numpy as np
import pytest

from g2g_core.metrics.forecast import Forecast, Sampled
from g2g_core.metrics.scores import Counts


def sampled(numbers, mislabelled, *, is_advised=False):
    return [Sampled(number, is_advised, 2.0, Counts(10 - mislabelled, 10, 10)) for number in numbers]


def test_the_corpus_is_as_wrong_as_its_doubt_says_until_people_mend_it():
    forecast = Forecast.fit(sampled(range(200), 2), np.array([1000, 0, 10_000]), 0)
    assert forecast.lf()[0] == pytest.approx(90, abs=0.1)
    assert forecast.lf([500, 0])[0] == pytest.approx(95, abs=0.1) and forecast.lf([1000, 0])[0] == 100


def test_a_few_hard_sentences_with_advice_do_not_speak_for_all():
    alone = [*sampled(range(30), 4), *sampled(range(30, 60), 0), *sampled(range(60, 300), 2)]
    halved = sampled(range(30), 2, is_advised=True)
    value, low, high = Forecast.fit(alone + halved, np.array([0, 1000, 5000]), 0).lf()
    assert value == pytest.approx(90, abs=0.3) and low < value < high
