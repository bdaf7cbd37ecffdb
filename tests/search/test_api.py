from django.core.files.uploadedfile import SimpleUploadedFile

from earmark.jobs.work import drain
from tests.embeddings.simulated import WORDS, mark
from tests.search.library import wav

API = "/api/studies/study"


def test_each_question_is_an_endpoint(trained, manager):
    def get(path, **query):
        return manager.get(f"{API}/{path}", query).json()

    found = {each["sound"]: each for each in get("search/", q="steam", top=6)}
    assert set(found) == {"b", *(f"hiss-{n}" for n in range(5))}
    assert found["hiss-0"]["tags"] and not found["hiss-0"]["suggested"]
    assert found["b"]["suggested"] and not found["b"]["tags"]
    sound = f"sounds/{found['b']['id']}"
    assert get(f"{sound}/similar/")[0]["sound"].startswith("hiss")
    assert get(f"{sound}/suggested-tags/")["suggested"] == found["b"]["suggested"]
    assert "leak" in [each["word"] for each in get("neighbours/", q="steam")["in_sound"]]
    assert get("foley/", q=mark("hiss", 1))[0]["sounds"][0]["sound"].startswith("hiss")
    drawn = get("map/", points=10)
    assert (drawn["placed"], len(drawn["points"])) == (24, 10)
    assert len(manager.get(f"{API}/suggested-tags.csv").getvalue().splitlines()) == 25

    clip = {"clip": SimpleUploadedFile("x.wav", wav("tick", 50))}
    assert (
        manager.post(f"{API}/suggested-tags/", clip).json()["suggested"][0]["tag"] in WORDS["tick"]
    )
    refused = manager.post(f"{API}/suggested-tags/", {"clip": SimpleUploadedFile("x.wav", b"text")})
    assert refused.status_code == 400 and "cannot be decoded" in refused.json()["detail"]
    for query in ({}, {"q": "a", "top": 0}, {"q": "a\0"}):
        assert manager.get(f"{API}/search/", query).status_code == 400


def test_a_manager_trains_goes_back_and_evaluates(judged, signed_in):
    client = signed_in(judged)
    assert "no model yet" in client.get(f"{API}/search/?q=steam").json()["detail"]
    for settings in ({"method": "tf-idf"}, {"seed": 4}):
        assert client.post(f"{API}/models/", settings, "application/json").status_code == 202
        drain()
    versions = client.get(f"{API}/models/").json()
    summary = [(v["number"], v["method"], v["seed"], v["live"]) for v in versions]
    assert summary == [(2, "tf-idf", 4, True), (1, "tf-idf", 0, False)]
    assert "no word vectors" in client.get(f"{API}/neighbours/?q=steam").json()["detail"]
    assert client.post(f"{API}/models/1/use/").json()["live"]

    assert client.get(f"{API}/evaluation/").status_code == 404
    foley = SimpleUploadedFile("foley.csv", b"target;technique\nsteam;leak\n")
    assert client.post(f"{API}/evaluation/", {"seeds": 1, "foley": foley}).status_code == 202
    drain()
    assert client.get(f"{API}/evaluation/").json()["comparisons"][-1]["columns"] == [
        "Foley mean rank"
    ]
