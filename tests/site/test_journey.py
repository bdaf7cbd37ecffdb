"""A whole study in a browser, on the real command and its own jobs."""

import re

from lxml import etree
from playwright.sync_api import expect

from tests.needs import shared

JOB = 120_000
HEARD = ["Dog, barking", "dog; bark", "dog"]


def press(page, name):
    page.get_by_role("button", name=name).click()


def follow(page, name):
    page.get_by_role("link", name=name).last.click()


def annotate_by_keyboard(page, link, text):
    page.goto(link)
    while not page.get_by_role("button", name="Start").evaluate("b => b.matches(':focus')"):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    for number in (1, 2, 3):
        expect(page.get_by_label(f"Keywords for sound {number}")).to_be_focused()
        page.keyboard.press("Enter")
        page.keyboard.type(text)
        expect(page.get_by_text(f"{number} of 3 answered")).to_be_visible()
        page.keyboard.press("Enter")
    with page.expect_response("**/submit") as submitted:
        page.keyboard.press("Enter")
    assert submitted.value.json()["receipt"] == "stored"


def test_real_clips_go_from_upload_through_a_phone_to_the_dashboard_and_xml(installation, new_page):
    clips = sorted(shared("esc10/audio").iterdir())[:3]
    address = installation.serve()
    admin = new_page(viewport={"width": 1280, "height": 900})
    admin.goto(address + re.search(r"/sign-in/\S+", installation.run("admin", "ada"))[0])
    press(admin, "Sign in")
    admin.get_by_label("New password", exact=True).fill("a wooden door")
    admin.get_by_label("confirmation").fill("a wooden door")
    press(admin, "Save the password")
    admin.get_by_label("Title of a new study").fill("Farm")
    press(admin, "Make the study")

    follow(admin, "Add sounds")
    admin.get_by_label("Audio files").set_input_files(clips)
    press(admin, "Add sounds")
    admin.get_by_role("link", name="preview and open the study").click(timeout=JOB)
    press(admin, "Open the study")
    link = re.search(r"http\S+/listen/[\w-]+/", admin.content())[0]

    for text in HEARD:
        annotate_by_keyboard(new_page(), link, text)

    # Nobody asks for the analysis: it starts by itself, and the dashboard follows.
    follow(admin, "Overview")
    expect(admin.locator(".figures")).to_contain_text("0.83", timeout=JOB)
    follow(admin, "Export")
    with admin.expect_download() as download:
        press(admin, "Download XML")
    corpus = etree.parse(download.value.path())
    assert sorted(corpus.xpath("sound/@id")) == [clip.stem for clip in clips]
    for sound in corpus.getroot():
        tags = {
            tag.get("count"): sorted(tag.xpath("raw/@label")) for tag in sound.find("crowd-tags")
        }
        assert tags == {"3": ["dog"], "2": ["bark", "barking"]}
