import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils.html import strip_tags

from annotation.models import Study
from earmark.jobs.work import drain
from earmark.results.runs import latest_run
from tests.results import crowd

AT = "/studies/plain/"


def text(client, address):
    response = client.get(AT + address)
    assert response.status_code == 200
    return " ".join(strip_tags(response.text.replace("><", "> <")).split())


def rows(client, address):
    return list(client.get(AT + address).context["table"].page)


def every_page(study):
    sound, annotator = study.sounds.get(source_id="dog"), "annotators/ann/"
    lists = ["sounds/", "sounds/?tag=dog", "tag/", "tag/?tag=dog", "annotators/"]
    return [*lists, f"sounds/{sound.pk}/", annotator, "analysis/", "analysis/compare/"]


@pytest.mark.parametrize(
    ("address", "advice"),
    [
        ("sounds/", "Add sounds"),
        ("tag/", "No tags yet"),
        ("tag/?tag=dog", "as a keyword"),
        ("annotators/", "Open the study"),
        ("analysis/", "Set up the study"),
        ("analysis/compare/", "It takes two runs"),
    ],
)
def test_an_empty_page_says_what_to_do_next(manager, address, advice):
    assert advice in text(manager, address)


def test_before_any_run_the_pages_show_the_sounds_and_answers(plain, manager):
    crowd.add(plain, crowd.DOG)
    pages = {address: text(manager, address) for address in every_page(plain)}
    assert "7 judgments have not been analysed yet" in pages["sounds/"]
    assert pages["annotators/"].count("Not analysed yet") == 4
    assert any("Dog, bark" in page for page in pages.values())

    manager.post(AT + "analysis/refresh/")
    assert "Waiting to start" in text(manager, "sounds/")
    drain()
    assert "bell 3 ring 1" in text(manager, "sounds/")


def test_pages_say_what_came_after_the_run_and_sort_new_sounds_last(dogs, researcher):
    crowd.add(dogs, [("axe", "ed", "chop"), ("dog", "ed", "dog")])
    assert "2 judgments came after it" in text(researcher, "sounds/")
    orders = {
        sort: [row.sound.source_id for row in rows(researcher, f"sounds/?sort={sort}")]
        for sort in ("title", "clarity", "-clarity", "nonsense")
    }
    assert orders == {
        "title": ["axe", "bell", "dog"],
        "clarity": ["dog", "bell", "axe"],
        "-clarity": ["bell", "dog", "axe"],
        "nonsense": ["axe", "bell", "dog"],
    }
    assert rows(researcher, "annotators/")[-1].annotator.pseudonym == "ed"


def test_the_browser_hands_its_filter_to_the_export_and_names_a_bad_one(dogs, researcher):
    page = researcher.get(AT + "sounds/?tag=dog&uqs_below=1&batch=&page=1").text
    assert f'href="{AT}export/?tag=dog&amp;uqs_below=1"' in page
    assert "Clarity at least: Enter a number" in text(researcher, "sounds/?clarity_min=x")


def test_a_sounds_page_has_its_scores_and_the_step_behind_each_merge(plain, researcher):
    crowd.add(plain, [("s", "ann", "hond"), ("s", "bo", "Een hond"), ("s", "cy", "hond, blaf")])
    crowd.run(plain, clustering="default", language="nl")
    page = text(researcher, f"sounds/{plain.sounds.get().pk}/")
    assert re.search(r"Clarity 0\.95 95% interval 0\.\d\d to [01]\.\d\d, on 3 judgments", page)
    assert "een hond 1 Fillers: The same, apart from words such as" in page
    assert "Een hond" in page
    assert "Rename" not in page


def test_a_tags_page_counts_its_sounds_votes_and_company(dogs, researcher):
    crowd.add(dogs, [("bell", "di", "bark")])
    crowd.run(dogs)
    profile = researcher.get(AT + "tag/?tag=Bark").context["profile"]
    assert (profile.sounds, profile.votes, profile.leads) == (2, 3, 1)
    assert {each.label for each in profile.companions} == {"dog", "dogs", "growl", "bell", "ring"}
    assert [(row.label, row.votes) for row in rows(researcher, "tag/?start=B")] == [
        ("bark", 3),
        ("bell", 3),
    ]


def test_the_most_suspect_annotator_comes_first_with_a_reason_and_the_others_answers(
    spammed, researcher
):
    crowd.run(spammed)
    first = rows(researcher, "annotators/")[0]
    assert (first.annotator.pseudonym, first.excluded) == ("mallory", True)
    assert rows(researcher, "annotators/?state=excluded") == [first]
    assert len(rows(researcher, "annotators/?state=kept")) == 6
    context = researcher.get(AT + "annotators/mallory/").context
    assert context["row"].reason
    answer = context["answers"][0]
    assert (answer.keywords[0].count, answer.others[0].label) == (0, "anvil")


def test_an_answer_is_not_compared_with_itself(dogs, researcher):
    answer = researcher.get(AT + "annotators/cy/").context["answers"][0]
    assert [keyword.count for keyword in answer.keywords] == [0, 0]
    assert {tag.label: tag.count for tag in answer.others} == {"dog": 2, "bark": 2}


def test_the_review_shows_listening_time_replays_and_pastes(plain, researcher):
    crowd.describe(plain, "dog", duration=4)
    crowd.describe(plain, "bell", duration=4)
    crowd.add(plain, [("dog", "ann", "dog")], seconds=3, listened=1, plays=1, pastes=2)
    crowd.add(plain, [("bell", "ann", "bell")], seconds=11, listened=9, plays=4, pastes=0)
    crowd.run(plain)
    page = text(researcher, "annotators/ann/")
    for evidence in (
        "Time to answer 7.0 s",
        "Listening time 5.0 s",
        "Heard 62%",
        "Replays 1.5",
        "Pasted 50%",
        "3.0 s 1.0 s of 4.0 1 2",
    ):
        assert evidence in page


def test_only_managers_see_or_search_platform_ids(dogs, manager, researcher):
    crowd.add(dogs, [("dog", "ann", "my id is platform-ann-77")])
    for address in every_page(dogs):
        assert "platform-ann" not in researcher.get(AT + address).text
    assert "platform-ann-77" in text(manager, "annotators/")
    assert len(rows(manager, "annotators/?name=platform-ann-77")) == 1
    assert rows(researcher, "annotators/?name=platform-ann-77") == []


def test_simulated_annotators_are_labelled(dogs, researcher):
    dogs.annotators.filter(pseudonym="ann").update(simulated=True)
    for address in ("annotators/", "annotators/ann/", every_page(dogs)[5]):
        assert text(researcher, address).count("ann Simulated") == 1


def test_what_people_typed_stays_text_and_only_web_addresses_become_links(dogs, manager):
    evil = '"><script>alert(1)</script>'
    crowd.add(dogs, [("dog", "ann", evil), ("dog", "bo", f"{evil}\x07")])
    fields = dict.fromkeys(["name", "description", "batch", "author", "folder"], evil)
    script = "javascript:alert(1)"
    crowd.describe(dogs, "dog", author_tags=[evil], url=script, license=script, **fields)
    crowd.run(dogs)
    for address in [*every_page(dogs), f"tag/?tag={evil}", f"sounds/?batch={evil}"]:
        page = manager.get(AT + address).text
        assert "<script>alert" not in page
        assert 'href="javascript' not in page
    crowd.describe(dogs, "dog", url="https://example.org/dog")
    assert 'href="https://example.org/dog"' in manager.get(AT + every_page(dogs)[5]).text


def test_pages_make_as_many_queries_for_many_rows_as_for_few(dogs, manager):
    def counts():
        crowd.run(dogs)
        made = {}
        for address in every_page(dogs):
            manager.get(AT + address)
            with CaptureQueriesContext(connection) as queries:
                manager.get(AT + address)
            made[address] = len(queries)
        return made

    manager.post(AT + "annotators/di/decide/", {"kind": "exclude"})
    drain()
    few = counts()
    crowd.add(dogs, [(word, "ann", "dog") for word in crowd.WORDS])
    crowd.add(dogs, [("dog", word, word) for word in crowd.WORDS])
    for name in crowd.WORDS[:3]:
        manager.post(AT + f"annotators/{name}/decide/", {"kind": "exclude"})
    drain()
    assert counts() == few
    assert max(few.values()) <= 15


def test_the_button_runs_with_the_chosen_methods_and_two_runs_compare(spammed, manager):
    crowd.run(spammed)
    manager.post(AT + "analysis/", {"spam": "none", "clustering": "none", "language": "nl"})
    drain()
    study, run = crowd.fresh(spammed), latest_run(spammed)
    assert (run.spam, run.language, study.spam, study.language) == ("none", "nl", "none", "en")

    (moved,) = rows(manager, "analysis/compare/?show=annotators")
    assert (moved.pseudonym, moved.excluded, moved.judgments) == ("mallory", False, 34)
    changes = [row.change for row in rows(manager, "analysis/compare/")]
    assert len(changes) == 34
    assert changes == sorted(changes)
    assert max(changes) < 0
    assert rows(manager, "analysis/compare/?show=tags") == []
    assert manager.get(AT + "analysis/compare/?before=9").status_code == 400


def test_a_researcher_changes_nothing_and_another_studys_rows_are_not_found(
    dogs, manager, researcher, signed_in
):
    sound = dogs.sounds.first().pk
    manager.post(AT + "annotators/di/decide/", {"kind": "exclude"})
    actions = {
        f"sounds/{sound}/correct/": {"kind": "rename", "tag": "dog", "name": "x"},
        "annotators/ann/decide/": {"kind": "exclude"},
        "analysis/1/pin/": {"pinned": "yes"},
        f"corrections/{dogs.corrections.get().pk}/undo/": {},
    }
    other = signed_in(Study.objects.create(slug="other", title="Other"))
    for address, sent in actions.items():
        assert researcher.post(AT + address, sent).status_code == 403
        assert other.post(f"/studies/other/{address}", sent).status_code == 404
    for address in (f"sounds/{sound}/", "annotators/ann/"):
        assert other.get(f"/studies/other/{address}").status_code == 404
    assert other.get("/studies/other/annotators/%00/").status_code == 400
    assert dogs.corrections.filter(undone=False).count() == 1


def test_the_analysis_page_pins_runs_and_lists_corrections_to_undo(dogs, manager):
    manager.post(AT + "analysis/1/pin/", {"pinned": "yes"})
    assert latest_run(dogs).pinned
    manager.post(AT + "annotators/di/decide/", {"kind": "exclude"})
    manager.post(AT + "annotators/cy/decide/", {"kind": "restore"})
    (exclusion,) = rows(manager, "analysis/?kind=exclude")
    elsewhere = {"Referer": "https://elsewhere.example/"}
    back = manager.post(f"{AT}corrections/{exclusion.pk}/undo/", headers=elsewhere)
    assert back.url == AT + "analysis/"
    assert [each.undone for each in rows(manager, "analysis/")] == [False, True]
