import pytest
import report_samples

from howalike.cli import app

SCRIPT = "<script>document.title=1</script><img src=x>$^$"
COMMANDS = sorted(command.callback.__name__ for command in app.registered_commands)
PICTURES = {"score": 4, "outliers": 3, "compare": 2, "spell": 0, "find": 0, "copied": 0, "standardize": 0}


@pytest.fixture
def report(howalike, tmp_path, visit):
    def run(command, odd="异常"):
        done = howalike(command, *report_samples.write(tmp_path, odd)[command], "--report", "r.html")
        assert done.code == 0, done.err
        return visit(tmp_path / "r.html")

    return run


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_a_report_in_which_text_stays_text(report, command):
    page = report(command, SCRIPT)
    text = page.inner_text("body")
    assert "<img src=x>" in text
    assert any("\u4e00" <= letter <= "\u9fff" for letter in text)
    assert page.title() != "1"
    assert page.locator("script").count() == page.locator("#filter").count()
    assert page.locator("img").count() == 0
    assert page.locator("figure svg").count() == PICTURES.get(command, 1)
    page.set_viewport_size({"width": 400, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_the_filter(report):
    page = report("dedupe")
    rows = page.locator(".cases tbody tr:visible")
    everything = rows.count()
    for typed, count in ("华信", 1), ("ＣＡＦＥ muller", 1), ("northwind", 3), ("(nothing", 0), ("", everything):
        page.fill("#filter", typed)
        assert rows.count() == count
        assert page.inner_text("output").startswith(f"{count} of" if typed else "")


def test_dedupe_shows_the_least_certain_first_with_their_differences(report):
    page = report("dedupe")
    similarities = list(map(float, page.locator(".cases").first.locator("td.n").all_inner_texts()))
    assert similarities == sorted(similarities) and len(similarities) == 7
    assert page.locator(".cases tbody tr").first.locator("mark").all_inner_texts() == ["责任"]
    assert "threshold 0.8" in page.locator("svg text").all_text_contents()


def test_match_says_why_a_row_is_ambiguous(report):
    page = report("match")
    row = page.locator("tr", has_text="第三分公司")
    assert "another number" in row.inner_text()
    assert row.locator("mark.a").all_inner_texts() == ["三"]


def test_wer_puts_the_texts_side_by_side(report):
    cells = report("wer").locator("tbody tr").first.locator("td")
    assert cells.all_inner_texts() == ["1", "3", "8", "请帮我打开 wifi 设置", "请帮打开 wife 设置吧"]
    assert cells.locator("mark").all_inner_texts() == ["我", "wifi", "wife", "吧"]
    assert cells.nth(3).bounding_box()["y"] == cells.nth(4).bounding_box()["y"]


def test_outliers_names_the_causes(report):
    first = report("outliers").locator("tbody tr").first
    assert "学员201" in first.inner_text()
    assert first.locator("mark").all_inner_texts() == ["190", "50"]
