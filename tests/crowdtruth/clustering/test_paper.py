import pytest

from crowdtruth.clustering import Merge, cluster


def tags(counts, vectors, language="en"):
    return cluster([counts], "paper", language, vectors)[0]


@pytest.mark.parametrize(
    ("keyword", "other", "tag", "step"),
    [
        ("gun-shot", "rain", "gun shot", "CheckDashes"),
        ("gunshot", "gun shot", "gun shot", "CheckSpaces"),
        ("synthesizor", "synthesizer", "synthesizer", "CheckSpelling"),
        ("shooting gun", "gun shooting", "gun shooting", "CheckOrder"),
        ("walks", "walking", "walk", "CheckMorphology"),
        ("water", "water dripping", "water dripping", "CheckInclusion"),
        ("automobile", "car", "car", "CheckSemantics"),
        ("lock", "clock ticking", "clock ticking", "CheckSubstring"),
    ],
)
def test_each_step_does_what_the_paper_says(keyword, other, tag, step, minilm):
    assert tags({keyword: 1, other: 2}, minilm)[keyword] == Merge(tag, step)


def test_a_step_works_on_what_the_steps_before_it_left(minilm):
    merges = tags({"walks": 5, "walking": 5, "slow-walk": 1}, minilm)
    assert merges == {
        "walks": Merge("slow walk", "CheckInclusion"),
        "walking": Merge("slow walk", "CheckInclusion"),
        "slow-walk": Merge("slow walk", "CheckDashes"),
    }


def test_a_keyword_alone_is_neither_stemmed_nor_reordered(minilm):
    keywords = ["walking", "water dripping", "-"]
    assert tags(dict.fromkeys(keywords, 1), minilm) == {k: Merge(k) for k in keywords}


def test_two_words_of_the_vocabulary_are_no_misspelling(minilm):
    assert tags({"click": 1, "clock": 2}, minilm)["click"] == Merge("click")


def test_check_semantics_keeps_the_commoner_keyword(minilm):
    assert tags({"automobile": 2, "car": 1}, minilm)["car"] == Merge("automobile", "CheckSemantics")


def test_substrings_are_followed_to_the_longest(minilm):
    merges = tags({"pin": 3, "ping": 2, "coin dropping": 1}, minilm)
    assert {merge.tag for merge in merges.values()} == {"coin dropping"}


def test_another_language_gets_its_stemmer_and_no_vectors():
    assert tags({"honden": 1, "hond": 1}, None, "nl")["honden"] == Merge("hond", "CheckMorphology")
