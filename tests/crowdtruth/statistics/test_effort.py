import numpy as np

from crowdtruth.statistics.effort import running_hours, working_hours


def test_a_judgment_that_was_not_timed_counts_as_an_average_one():
    assert working_hours(np.array([1200, 2400, np.nan, np.nan])) == 2
    assert working_hours(np.array([np.nan])) is None


def test_running_time_counts_overlapping_sounds_once_and_skips_the_waits():
    first, last = np.array([[9, 0, 1, np.nan, 3], [10, 4, 2, np.nan, 5]]) * 3600
    assert running_hours(first, last) == 6
    assert running_hours(first[3:4], last[3:4]) is None
