"""Answering pairs in the report, in a browser."""

import csv
import json

import pytest

IDS = ["=1+1", 'a,"b"', "</script><img src=x>", "编号'4", "005", "006", "g", "h"]
NAMES = ["Tall Fern Garden", "Okuda Print <b>", "青松云图信息技术", "Harbour Light Coffee"]
MORE = [" Supplies", " Works", "服务", " Roasters"]


@pytest.fixture
def table(tmp_path):
    names = [name + more for name, extra in zip(NAMES, MORE) for more in ("", extra)]
    with (tmp_path / "a.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("key", "name"), *zip(IDS, names)])
    return "a.csv"


def asked(page):
    return [own.lstrip("'") for own in json.loads(page.locator(".question:visible").get_attribute("data-ids"))]


def save(page, path):
    with page.expect_download() as download:
        page.click("text=Save decisions")
    download.value.save_as(path)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("named", [["--id", "key"], []])
def test_answers_outlast_a_reload_and_the_next_run_obeys_them(howalike, table, tmp_path, visit, named):
    arguments = "dedupe", table, "-c", "name", *named, "--report", "r.html"
    assert howalike(*arguments).column("keep") == ["true"] * 8
    page = visit(tmp_path / "r.html")
    first = asked(page)
    assert page.locator(".question:visible mark").count() and page.locator(".question:visible .scale").count() == 1
    page.keyboard.press("d")
    page.keyboard.press("u")
    assert asked(page) == first
    page.keyboard.press("s")
    page.click("[data-act=different]")
    page.locator("#filter").press("s")
    page.click("[data-act=skip]")
    page.reload()
    assert page.inner_text("#progress") == "Pair 4 of 4. 1 same, 1 different, 1 skipped."
    page.click("[data-act=same]")
    assert page.is_disabled("[data-act=same]") and page.locator("img, .question b b").count() == 0
    saved = save(page, tmp_path / "d.csv")
    assert [row[2] for row in saved] == ["decision", "same", "different", "same"]

    run = howalike(*arguments, "--decisions", "d.csv")
    assert "Obeyed 3 decisions" in run.err and run.column("probability").count("1.0") == 2
    if named:
        group = dict(zip(IDS, run.column("group")))
        assert [group[a.lstrip("'")] == group[b] for a, b, _ in saved[1:]] == [True, False, True]
    page = visit(tmp_path / "r.html")
    assert page.inner_text("#progress").startswith("Pair 1 of 1.")
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.keyboard.press("s")
    again = save(page, tmp_path / "d.csv")
    assert again[:-1] == saved and len(again) == 5
    assert not any(cell.startswith("=") for row in again for cell in row)
    assert "Obeyed 4 decisions" in howalike(*arguments, "--decisions", "d.csv").err


def test_a_match_is_answered_and_notes_are_kept(howalike, file, tmp_path, visit):
    file("a.csv", "no,name", "1,Tall Fern Garden", "2,Quayside")
    file("b.csv", "code,name", "=2+2,Tall Fern Garden Supplies", "y,Okuda")
    file("d.csv", "note;left;right;decision", "bought up;2;y;same")
    arguments = "match", "a.csv", "b.csv", "--id", "no=code", "--decisions", "d.csv"
    howalike(*arguments, "--report", "r.html")
    page = visit(tmp_path / "r.html")
    page.keyboard.press("d")
    assert save(page, tmp_path / "d.csv")[1:] == [["2", "y", "same", "bought up"], ["1", "'=2+2", "different", ""]]
    assert howalike(*arguments).column("match_code") == ["", "y"]
