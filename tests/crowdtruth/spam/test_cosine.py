from tests.crowdtruth.studies import analyzed, one_sound, reasons


def test_the_papers_rule_removes_someone_who_never_agrees():
    excluded = reasons(analyzed(one_sound("dog", "dog, bark", "bark", "asdf"), spam="paper"))
    assert list(excluded) == ["person 3"]
    assert "mean cosine with the other annotators is 0.000" in excluded["person 3"]


def test_it_also_removes_those_who_always_agree():
    assert len(reasons(analyzed(one_sound("dog", "dog"), spam="paper"))) == 2


def test_it_compares_tags_and_not_keywords():
    rows = one_sound("een hond, blaf", "hond, grom")
    assert len(reasons(analyzed(rows, spam="paper"))) == 2
    assert reasons(analyzed(rows, spam="paper", clustering="default")) == {}


def test_someone_with_nobody_to_compare_is_kept():
    assert reasons(analyzed(one_sound("dog"), spam="paper")) == {}
