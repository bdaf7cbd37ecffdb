from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from earmark.jobs.work import drain
from tests.embeddings.simulated import mark
from tests.results import crowd
from tests.search.library import add_audio, earmark, wav


def test_a_manager_trains_searches_listens_and_tries_a_clip(
    judged, signed_in, site, new_page, tmp_path
):
    add_audio(tmp_path)
    page = new_page(signed_in(judged))
    page.goto(f"{site}/studies/study/search/")
    page.get_by_role("button", name="Train it now").click()
    expect(page.get_by_role("heading", name="The model is being trained")).to_be_visible()
    drain()
    page.get_by_role("searchbox").fill("steam")
    page.keyboard.press("Enter")
    first = page.locator(".found > li").first
    expect(first.locator(".name")).to_contain_text("hiss-")
    first.get_by_role("link", name="Similar").click()
    expect(first.locator(".name")).to_contain_text("hiss-")

    page.get_by_role("link", name="Map").click()
    with page.expect_request("**/audio/**"):
        page.locator("circle[data-sound=tick-2]").click(force=True)
    expect(page.locator(".picked .name")).to_be_visible()

    page.get_by_role("link", name="Suggested tags").click()
    expect(page.get_by_role("heading", name="4 sounds that nobody has tagged")).to_be_visible()
    clip = {"name": "clip.wav", "mimeType": "audio/wav", "buffer": wav("drone", 50)}
    page.get_by_label("Audio file").set_input_files(clip)
    page.get_by_role("button", name="Suggest tags").click()
    expect(page.get_by_role("status")).to_contain_text("engine")

    page.get_by_role("link", name="Model", exact=True).click()
    page.get_by_role("button", name="Train now").click()
    drain()
    page.get_by_role("button", name="Make live version 1").click()
    expect(page.get_by_role("status")).to_have_text("Version 1 is live.")


def test_every_page_is_accessible_and_fits_the_screen(trained, manager, site, new_page):
    hostile = "<img src=x onerror=alert(1)>" + "x" * 120
    sound = crowd.describe(trained, "hiss-0", name=hostile, author_tags=[hostile])
    earmark("train", "study")
    earmark("evaluate", "study", "--seeds", 1)
    for scheme, width in (("light", 390), ("dark", 1280)):
        page = new_page(manager, color_scheme=scheme, viewport={"width": width, "height": 800})
        for address in (
            "search/?q=steam",
            f"search/similar/{sound.pk}/",
            "search/neighbours/?q=steam",
            f"search/foley/?q={mark('hiss', 1)}",
            "search/map/?region=0",
            "search/suggestions/",
            "model/",
        ):
            assert page.goto(f"{site}/studies/study/{address}").ok
            assert not page.locator("main img").count()
            assert page.evaluate("document.documentElement.scrollWidth") <= width, address
            results = Axe().run(page)
            assert not results.violations_count, address + results.generate_report()
