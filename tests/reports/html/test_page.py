"""The HTML report, opened from a file in Chromium."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import sumbench
from sumbench.reports.html import page as page_module
from tests.helpers.browser import select_options, wait_until_rendered
from tests.helpers.support import build_sample_rows, run_cli, write_file, write_rows

INVENTED_SENTENCE = "Penguins were later elected to the council."
A4_WIDTH = 703  # in pixels, inside the margins
COUNT_OVERFLOWING_ELEMENTS = """[document.documentElement, ...document.querySelectorAll(".scroll")]
    .filter((box) => box.scrollWidth > box.clientWidth + 1).length"""


def generate(articles):
    words = articles[0].split()
    if len(words) % 4 == 0:
        raise ValueError("the context is too long")
    return f"{INVENTED_SENTENCE} {' '.join(words[2:14])}."


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    algos = ["lead", "qr", "lexrank:threshold=0.2", "oracle", generate]
    out = tmp_path_factory.mktemp("page") / "run"
    options = {"baseline": "lead", "metric": ["copying", "chrf"], "jobs": 1, "out": out}
    return sumbench.run(algos, data="sample", max_words=[40, 70], **options)


@pytest.fixture
def open_report(open_page):
    def open_report(runs, fragment="", width=1280, color_scheme="light", **options):
        path = write_file("report.html", sumbench.report(runs, "html", **options))
        return open_page(path, fragment, width, color_scheme)

    return open_report


def compute_differences(run, first, second, column, budget="70 words"):
    rows = [row for row in run.scores() if row["budget"] == budget]
    values = {(row["id"], row["system"]): 100 * row[column] for row in rows}
    return {name: values[name, first] - values[name, second] for name in run.ids()}


def read_example_list(page, list_id):
    rows = page.locator(f"#{list_id} tbody tr").all()
    return [(r.locator("a").inner_text(), float(r.locator("td").last.inner_text())) for r in rows]


def test_lists_hold_largest_wins_and_losses(open_report, run):
    page = open_report(run)
    select_options(page, a="qr, 70 words", b="lead, 70 words", metric="chrf")
    ranked = sorted(
        compute_differences(run, "qr", "lead", "chrf").items(), key=lambda item: item[1]
    )
    losses = [(name, pytest.approx(value, abs=0.006)) for name, value in ranked if value < 0]
    wins = [(name, pytest.approx(value, abs=0.006)) for name, value in ranked[::-1] if value > 0]
    assert (read_example_list(page, "wins"), read_example_list(page, "losses")) == (
        wins[:10],
        losses[:10],
    )
    expect(page.locator("#outcome")).to_contain_text(f"better on {len(wins)},")


def test_source_marks_selected_sentences(open_report, run):
    page, case = open_report(run), list(run.cases())[3]
    select_options(page, a="qr, 70 words", b="lead, 40 words", example=case.example.id)
    for side, row in (("a", 3), ("b", 0)):
        marked = page.locator(f".source .sentence.in-{side}").all_text_contents()
        assert marked == case.outputs[row].sentences
    assert page.locator(".reference p").text_content() == case.example.references[0]


def test_copied_words_and_failures_of_generative_system_are_shown(open_report, run):
    page, cases = open_report(run), list(run.cases())
    successful = next(case for case in cases if not case.outputs[-1].error)
    select_options(page, a="generate, 70 words", example=successful.example.id)
    copied = "".join(page.locator(".summary.a .copied").all_text_contents())
    assert (
        copied.split()[:4]
        == successful.outputs[-1].text.removeprefix(INVENTED_SENTENCE).split()[:4]
    )
    select_options(page, example=next(case.example.id for case in cases if case.outputs[-1].error))
    expect(page.locator(".summary.a .failure")).to_contain_text("the context is too long")


def test_filters_and_sorting(open_report, run):
    page = open_report(run)
    select_options(page, budget="40 words")
    page.click("#systems summary")
    page.uncheck("#system-list input[value=oracle]")
    page.keyboard.press("Escape")
    table = page.locator("#scores table").first
    table.get_by_role("button", name="R-1").click()
    wait_until_rendered(page)
    rows = [r for r in run.table() if r["budget"] == "40 words" and r["system"] != "oracle"]
    expected = [row["system"] for row in sorted(rows, key=lambda row: -row["rouge1_f"])]
    assert table.locator("tbody tr:visible td.name bdi").all_inner_texts() == expected


def test_no_table_overflows_on_screen_or_paper(open_report, run):
    page = open_report(run, by="articles")
    assert page.evaluate(COUNT_OVERFLOWING_ELEMENTS) == 0
    assert page.locator("#charts").bounding_box()["y"] < 1600
    assert not re.search(r"-0\.0+(?!\d)", page.inner_text("main"))
    page.emulate_media(media="print")
    page.set_viewport_size({"width": A4_WIDTH, "height": 1000})
    wait_until_rendered(page)
    page.wait_for_function(f"() => {COUNT_OVERFLOWING_ELEMENTS} === 0")


def test_dark_color_scheme_is_applied(open_report, run):
    def get_brightness(page):
        color = page.evaluate("getComputedStyle(document.querySelector('td')).backgroundColor")
        return max(map(int, re.findall(r"\d+", color)[:3]))

    assert (
        get_brightness(open_report(run, color_scheme="dark"))
        < 60
        < 230
        < get_brightness(open_report(run))
    )


def test_user_text_is_escaped_and_keeps_its_direction(open_report):
    markup = "</script><img src=x onerror=alert(1)><!--"
    references = ["افتتح الجسر الجديد يوم الجمعة.", f"A bridge opened {markup}"]
    rows = [{"id": markup, "document": "A bridge opened on Friday.", "references": references}]
    result = sumbench.run("lead", data=rows, outputs={markup: [markup]}, max_words=9, jobs=1)
    page = open_report(result)
    assert page.locator("img").count() == 0
    assert markup in page.inner_text("#scores")
    assert markup in page.inner_text(".summaries")
    paragraphs = page.locator(".reference p").all()
    assert [paragraph.get_attribute("dir") for paragraph in paragraphs] == ["rtl", "ltr"]


def test_the_command_on_the_page_repeats_the_run(open_report):
    run_cli(
        "run --data sample --algo lead --algo 'qr:name=my qr' --max-words 30 --jobs 1 --out first"
    )
    page = open_report("first")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_label("Copy the command").click()
    command = page.evaluate("navigator.clipboard.readText()")
    run_cli(f"{command.removeprefix('sumbench')} --out again")
    assert Path("again/scores.csv").read_bytes() == Path("first/scores.csv").read_bytes()


def test_sources_can_be_omitted(open_report, run):
    def unpack_texts(page):
        return str(page.evaluate("Promise.all(Object.values(dataSets[0].texts).map(unpackJson))"))

    selected_text = " ".join(output.text for output in next(run.cases()).outputs)
    sentences = re.findall(r"[A-Z][\w ,]{40,}\.", build_sample_rows(1)[0]["document"])
    unused = next(sentence for sentence in sentences if sentence not in selected_text)
    assert unused in unpack_texts(open_report(run))
    assert unused not in unpack_texts(open_report(run, sources=False))


def test_size_limit_keeps_extremes_and_notes_omissions(open_report, monkeypatch):
    rows = [
        r | {"summary": r["summary"][n // 20 * 9 :]} for n, r in enumerate(build_sample_rows(300))
    ]
    data = write_rows("data.jsonl", rows)
    result = sumbench.run(["lead", "qr", "luhn"], data=data, max_words=70, jobs=1)
    monkeypatch.setattr(page_module, "MAX_PAGE_BYTES", 200_000)
    page = open_report(result)
    assert Path("report.html").stat().st_size <= 200_000
    assert "text left out" not in page.inner_text("#wins") + page.inner_text("#losses")
    select_options(page, a="luhn", b="lead", metric="rouge2")
    largest = max(compute_differences(result, "luhn", "lead", "rouge2_f").values())
    assert read_example_list(page, "wins")[0][1] == pytest.approx(largest, abs=0.006)
    assert "text left out" in page.inner_text("#wins")


def test_each_dataset_has_its_own_examples(open_report, run):
    data = write_rows("other.jsonl", build_sample_rows(6))
    page = open_report([run, sumbench.run(["lead", "qr"], data=data, max_words=70, jobs=1)])
    select_options(page, data="other")
    expect(page.locator("#outcome")).to_contain_text("on 6 examples")
    assert page.evaluate(COUNT_OVERFLOWING_ELEMENTS) == 0
