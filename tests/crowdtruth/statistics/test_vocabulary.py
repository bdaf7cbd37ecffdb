from crowdtruth import Corrections
from crowdtruth.statistics.vocabulary import commonest_tags, vocabulary_growth

ANSWERS = {"z": ["dog, bark", "dog"], "a": ["bell", "spam"], "m": ["dog, cat"]}


def test_the_vocabulary_grows_in_the_order_in_which_judgments_came(corpus_of):
    growth = vocabulary_growth(corpus_of(ANSWERS))
    assert (growth.judgments, growth.types) == ([0, 1, 2, 3, 4, 5], [0, 2, 2, 3, 4, 5])
    assert growth.chance_of_new == 4 / 7


def test_only_the_kept_judgments_of_the_chosen_sounds_count(corpus_of):
    corpus = corpus_of(ANSWERS, only="am", corrections=Corrections(excluded={"p1"}))
    assert vocabulary_growth(corpus).types == [0, 1, 3]
    assert commonest_tags(corpus, 9) == {"bell": 1, "cat": 1, "dog": 1}


def test_a_tag_counts_once_for_each_sound(corpus_of):
    assert commonest_tags(corpus_of(ANSWERS), 2) == {"dog": 2, "bark": 1}
