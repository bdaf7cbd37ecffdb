import pytest

from crowdtruth import Corrections, InputError
from crowdtruth.corrections import merge_tags, rename_tag, split_tag
from tests.crowdtruth.studies import analyzed, one_sound, reasons

ANSWERS = ("hond", "hond", "honden", "kat")


def tags(answers, overrides=None):
    corrections = Corrections(tags={"sound": overrides or {}, "gone": {"a": "b"}})
    return analyzed(one_sound(*answers), clustering="default", corrections=corrections).tags_of(0)


def groups(answers, overrides):
    return {tag.label: {k.text for k in tag.keywords} for tag in tags(answers, overrides)}


def test_a_renamed_tag_takes_in_keywords_that_come_later():
    overrides = rename_tag(tags(ANSWERS)[0], " Blaffer ")
    later = (*ANSWERS, *["een hond"] * 5)
    assert groups(later, overrides) == {"blaffer": {"hond", "honden", "een hond"}, "kat": {"kat"}}


def test_merged_tags_are_counted_as_one_and_the_step_says_who_did_it():
    [tag] = tags(ANSWERS, merge_tags(tags(ANSWERS)))
    assert (tag.label, tag.count) == ("hond", 4)
    assert [k.text for k in tag.keywords if k.step == "correction"] == ["kat"]


@pytest.mark.parametrize("chosen", ["hond", "honden"])
def test_a_split_holds_and_a_later_keyword_joins_the_side_most_like_it(chosen):
    overrides = split_tag(tags(ANSWERS)[0], [chosen])
    assert groups((*ANSWERS, "de honden"), overrides) == {
        "hond": {"hond"},
        "honden": {"honden", "de honden"},
        "kat": {"kat"},
    }


def test_a_name_is_one_keyword_and_a_split_leaves_two_sides():
    tag = tags(ANSWERS)[0]
    with pytest.raises(InputError, match="one keyword"):
        rename_tag(tag, "a, b")
    with pytest.raises(InputError, match="but not all"):
        split_tag(tag, ["hond", "honden"])


def test_tags_can_be_corrected_without_clustering():
    corrections = Corrections(tags={"sound": {"kat": "hond"}})
    assert analyzed(one_sound(*ANSWERS), corrections=corrections).tags_of(0)[0].count == 3


def test_a_researcher_has_the_last_word_on_who_is_excluded():
    rows = one_sound("dog", "dog, bark", "bark", "dog, bark", "asdf")
    corrections = Corrections(excluded={"person 0", "gone"}, restored={"person 4"})
    analysis = analyzed(rows, spam="paper", corrections=corrections)
    assert reasons(analysis) == {"person 0": "Excluded by a researcher."}
    assert analysis.annotators.flagged.tolist() == [False, False, False, False, True]
