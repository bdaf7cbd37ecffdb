import io
import re
import wave

import numpy as np

from annotation import serializers, texts
from annotation.models import Judgment, Study

QUESTION = {"question": "First language?", "options": ["Dutch", "Other"], "accepted": ["Dutch"]}


def listen(client, sound):
    with wave.open(io.BytesIO(client.get(sound["audio"]).getvalue())) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2").astype(float)
        return samples.reshape(-1, file.getnchannels()), file.getframerate()


def count_beeps(client, sound):
    samples, rate = listen(client, sound)
    return 1 + int((np.diff(np.flatnonzero(samples)) > rate / 10).sum())


def find_tone(client, sound):
    samples, rate = listen(client, sound)
    between_ears = samples[:, 0] - samples[:, 1]
    assert 564 <= np.abs(np.fft.rfft(between_ears)).argmax() * rate / len(samples) <= 636
    return 1 + int(np.abs(between_ears).argmax() // (1.5 * rate))


def test_the_steps_come_in_order_and_hold_no_slots(open_study, join, client):
    checks = {"volume_check": True, "headphone_check": True, "practice": True}
    study = open_study(consent="May we?", screening=[QUESTION], **checks)
    person = join(study)
    seen = [person.screen, person.step(1), person.step(0)]
    seen.append(person.step(count_beeps(client, person.screen["sounds"][0])))
    seen.append(person.step(*[find_tone(client, sound) for sound in person.screen["sounds"]]))
    assert not study.tasks.exists()
    seen += [person.step(), person.finish()]
    order = ["consent", "screening", "volume", "headphones", "practice", "task", "ending"]
    assert [screen["screen"] for screen in seen] == order
    assert "accepted" not in str(seen)
    assert (person.row.answers, Judgment.objects.count()) == ({"First language?": "Dutch"}, 6)
    for screen in seen:
        assert serializers.Screen().run_validation(screen).keys() == screen.keys()


def test_consent_is_stored_with_the_text_that_was_shown(open_study, join):
    study = open_study(consent="First wording")
    early, late = join(study), join(study)
    early.step(1)
    Study.objects.update(consent="Second wording")
    assert late.step(1)["text"] == "Second wording"
    assert late.row.consent is None
    late.step(1)
    assert [p.row.consent.text for p in (early, late)] == ["First wording", "Second wording"]


def test_a_screening_answer_cannot_be_tried_again(open_study, join):
    person = join(open_study(screening=[QUESTION]))
    version = person.screen["version"]
    assert person.post("step", version=version, choices=[7]).status_code == 400
    assert person.step(1)["reason"] == "answers"
    assert person.send("step", version=version, choices=[0])["outcome"] == "screened_out"


def test_the_headphone_check_allows_two_tries_and_a_repeated_request_is_one(
    open_study, join, client
):
    person = join(open_study(headphone_check=True))
    first = person.screen
    right = [find_tone(client, sound) for sound in first["sounds"]]
    assert len(right) == 6
    for _ in range(2):
        again = person.send(
            "step", version=first["version"], choices=[*right[:5], right[5] % 3 + 1]
        )
    assert again["again"]
    assert again["sounds"] != first["sounds"]
    assert person.step(0, 0, 0, 0, 0, 0)["reason"] == "headphones"


def test_the_volume_check_can_be_tried_until_it_is_passed(open_study, join, client):
    person = join(open_study(volume_check=True))
    for _ in range(4):
        assert person.step(0)["screen"] == "volume"
    assert person.step(count_beeps(client, person.screen["sounds"][0]))["screen"] == "task"


def test_every_translation_has_every_text_with_its_placeholders():
    english = texts.texts("en")
    assert texts.languages() >= {"en", "nl"}
    for language in texts.languages() - {"en"}:
        for name, text in texts.texts(language).items():
            assert text != english[name]
            assert set(re.findall(r"{\w+}", text)) == set(re.findall(r"{\w+}", english[name]))
    assert texts.texts("fi") == english
