import pytest

from crowdtruth.errors import InputError
from crowdtruth.languages import LANGUAGE_CHOICES, find_language


@pytest.mark.parametrize("name", ["nl", "NL", "nl-BE", "nl_NL", " Dutch "])
def test_a_language_is_found_by_code_region_or_name(name):
    assert find_language(name).code == "nl"


def test_every_choice_of_a_form_is_found_by_code_and_by_name():
    for code, name in LANGUAGE_CHOICES:
        assert find_language(code).name == name
        assert find_language(name).code == code


def test_an_unknown_language_is_refused_with_the_ones_to_choose_from():
    with pytest.raises(InputError, match=r"'klingon' is not known.*nl \(Dutch\).*und \(Another"):
        find_language("klingon")
