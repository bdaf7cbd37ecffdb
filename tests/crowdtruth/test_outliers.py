import pytest

from crowdtruth import Judgments
from crowdtruth.outliers import outliers


def found(text, times=3):
    return outliers(Judgments.from_rows([(sound, "ann", text) for sound in range(times)]))


@pytest.mark.parametrize(
    ("allowed", "too_much", "rule"),
    [
        ("a,a,a", "a,a,a,a", "more than 2 repeated keywords"),
        ("a,b,c,d,e,f,g,h", "a,b,c,d,e,f,g,h,i", "more than 8 keywords"),
        ("a b c d e", "a b c d e f", "a keyword of more than 5 words"),
        ("a,b," + "x" * 49, "a,b," + "x" * 50, "a keyword of 50 characters or more"),
        ("x" * 19, "x" * 20, "keywords of 20 characters or more on average"),
    ],
)
def test_three_answers_that_break_a_rule_make_an_outlier(allowed, too_much, rule):
    assert found(allowed) == found(too_much, times=2) == {}
    assert found(too_much) == {0: f"3 answers break the paper's outlier rules: 3 with {rule}."}
