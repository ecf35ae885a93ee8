"""The whole walk, in Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import wenlei

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture
def page(lab, tmp_path):
    found = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    with lab(tmp_path / "home") as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=found, args=["--disable-quic"])
        page, faults = browser.new_page(base_url=server.url), []
        page.set_default_timeout(120_000)
        expect.set_options(timeout=120_000)
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(server.url) or faults.append(request.url))
        yield page
        browser.close()
    assert faults == []


def test_from_upload_to_retraining(page, spreadsheet, tmp_path):
    (tmp_path / "工单.csv").write_bytes(spreadsheet.replace(b"weather", HOSTILE.encode()))
    page.goto("/")
    page.set_input_files("[name=file]", tmp_path / "工单.csv")
    page.get_by_role("button", name="Train a model now").click()
    page.locator("[name=cell-text]").fill("今天足球比赛")
    page.get_by_role("button", name="Classify").click()
    expect(page.locator("#answer")).to_have_text("sport")
    expect(page.locator("mark:not(.against)").get_by_text("足球")).to_be_visible()

    (tmp_path / "new.txt").write_text("钢琴和小提琴\n下雨刮风\n", encoding="utf-8")
    page.set_input_files("[name=file]", tmp_path / "new.txt")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download it labelled").click()
    assert wenlei.read(download.value.path(), label="prediction").labels[1] == HOSTILE

    page.get_by_role("link", name="Pipeline").click()
    expect(page.locator(".legendtext").get_by_text(HOSTILE)).to_be_visible()

    page.get_by_role("link", name="Train", exact=True).click()
    page.locator("li:has([value=svm]) summary").click()
    page.select_option("[name=svm-unit]", "character")
    page.uncheck("[value=fast]")
    page.get_by_role("button", name="Train the picked methods").click()
    expect(page.locator("#command")).to_contain_text("--method svm --set unit=character")
    page.locator(".matrix td:not(.right) a").first.click()
    expect(page.get_by_text("苹果和香蕉")).to_be_visible()
    page.get_by_role("link", name="Results").click()
    expect(page.locator(".chart .point")).to_have_count(2)

    page.get_by_role("link", name="Review").click()
    expect(page.locator("#item")).to_have_text("苹果和香蕉")
    for key, made in ("k", 1), ("u", 0), ("a", 1):
        with page.expect_navigation():
            page.keyboard.press(key)
        expect(page.locator("#made")).to_have_count(made)
    with page.expect_navigation():
        page.get_by_role("link", name="Unlabelled texts").click()
    expect(page.locator("#item")).to_have_text("钢琴和小提琴")
    page.keyboard.press("o")
    page.keyboard.type("music\n")
    expect(page.locator("#made")).to_have_text("2")

    page.get_by_role("button", name="Retrain with them").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the model").click()
    model = wenlei.load(download.value.path())
    assert (model.method, model.predict(["苹果和香蕉"]), "music" in model.classes_) == (
        "svm",
        ["fruit"],
        True,
    )
