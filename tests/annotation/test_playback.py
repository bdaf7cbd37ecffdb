import pytest

from annotation import playback


@pytest.mark.parametrize(
    ("asked", "part"),
    [("0-1", slice(0, 2)), ("100-", slice(100, None)), ("-10", slice(-10, None))],
)
def test_audio_can_be_sought_without_a_cookie(open_study, client, tone, asked, part):
    url = playback.audio_url(open_study().sounds.first())
    response = client.get(url, headers={"Range": f"bytes={asked}"})
    assert (response.status_code, response.getvalue()) == (206, tone()[part])
    assert "terrier" not in url + str(response.headers)


def test_a_forged_or_old_address_gives_no_audio(open_study, client, monkeypatch):
    first, second = open_study(sounds=2).sounds
    url = playback.audio_url(first)
    assert client.get(url.replace(f"/{first.pk}:", f"/{second.pk}:")).status_code == 404
    monkeypatch.setattr(playback, "LINK_SECONDS", -1)
    assert client.get(url).status_code == 404


def test_a_task_does_not_hold_the_address_of_linked_audio(open_study, join, client):
    study, link = open_study(sounds=1), "https://example.org/previews/terrier.mp3"
    study.sounds.update(rendition="", details={"preview-hq-mp3": link})
    screen = join(study).screen
    assert "terrier" not in str(screen)
    assert client.get(screen["sounds"][0]["audio"]).headers["Location"] == link
