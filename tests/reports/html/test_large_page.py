"""Navigation, pointing and layout on a page of 20 methods at two budgets on 460 examples.

Small pages hide these faults. The run is synthetic, and each page is built once.
"""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from sumbench import Preparation, report
from sumbench.metrics.metric import Column
from sumbench.storage.schema import SourceRecord
from tests.helpers.browser import select_options, wait_until_rendered
from tests.helpers.stored_runs import build_run, generate_values
from tests.helpers.support import write_file, write_rows

METHODS = ["lead", *(f"method{index}" for index in range(1, 20))]
BUDGETS = (100, 250)
COLUMNS = [Column(name, name.title(), scale=100) for name in ("first", "second", "third", "fourth")]
SENTENCES = [f"The mill number {index} reopened on Friday after repairs." for index in range(60)]


def get_details(column_name):
    evidence = {"sentence": SENTENCES[0], "score": 0.2, "evidence": SENTENCES[7]}
    facts = [
        {"fact": "Staff returned.", "score": 0.1, "missed": True},
        {"fact": "A mill reopened.", "score": 0.9, "missed": False},
    ]
    return {
        "first": [evidence],
        "second": [{"sentence": SENTENCES[59], "importance": 0.25, "score": 0.0}],
        "third": facts,
        "fourth": {"score": 2, "reason": "It <b>omits</b> the date."},
    }[column_name]


def build_large_run(directory, data, example_count):
    rng, ids = np.random.default_rng(example_count), [f"e{i}" for i in range(example_count)]
    rows = [(name, budget) for name in METHODS for budget in BUDGETS]
    systems = {}
    for seed, (name, budget) in enumerate(rows):
        index = METHODS.index(name)
        measures = {
            "words": budget * rng.uniform(0.95, 1),
            "seconds": rng.uniform(1e-4, 1e-2),
            "source_articles": np.arange(example_count) % 3 + 1,
        }
        for column in COLUMNS:
            # method19 is best in First, and lead in every other column.
            mean = 0.2 + budget / 2000 + 0.002 * (index if column.name == "first" else -index)
            measures[column.name] = generate_values(mean, example_count, 0.05, seed)
            measures[f"{column.name}_random"] = 0.15 + budget / 2000
        systems[f"{name}@{budget} words"] = measures
    summaries = [
        {
            "id": example_id,
            "system": name,
            "budget": f"{budget} words",
            "sentences": SENTENCES[: budget // 10],
        }
        for example_id in ids
        for name, budget in rows
    ]
    write_rows(directory / "summaries.jsonl", summaries)
    sources = [{"id": name, "title": "", "articles": [" ".join(SENTENCES)]} for name in ids]
    write_rows(directory / "sources.jsonl", sources)
    for column in COLUMNS:
        details = [get_details(column.name), *[None] * (len(rows) - 1)]
        rows_of_details = [{"id": name, "systems": details} for name in ids]
        write_rows(directory / f"details-{column.name}.jsonl", rows_of_details)
    return build_run(
        systems,
        COLUMNS,
        directory=directory,
        data=data,
        baseline="lead",
        references=[SENTENCES[3]] * example_count,
        source=SourceRecord({}, "", Preparation(splitter="rules")),
    )


@pytest.fixture(scope="module")
def large_run(tmp_path_factory):
    return build_large_run(tmp_path_factory.mktemp("news"), "news", 460)


@pytest.fixture(scope="module")
def large_page(large_run):
    return write_file(large_run.folder / "large.html", report(large_run, "html", by="articles"))


@pytest.fixture(scope="module")
def two_dataset_page(tmp_path_factory, large_run):
    runs = [large_run, build_large_run(tmp_path_factory.mktemp("bills"), "bills", 30)]
    return write_file(large_run.folder / "two.html", report(runs, "html", by="articles"))


def get_position(page):
    """Return the example shown, and the distance of its reader from the top of the window."""
    wait_until_rendered(page)
    top = page.locator("#reader").bounding_box()["y"]
    return page.inner_text(".example-id"), pytest.approx(top, abs=2)


def scroll_to(page, selector, offset):
    script = "(element, offset) => scrollBy(0, element.getBoundingClientRect().top - offset)"
    page.locator(selector).evaluate(script, offset)
    wait_until_rendered(page)


def test_reload_back_and_copied_link_restore_example_and_position(open_page, large_page):
    page = open_page(large_page)
    page.click("nav >> text=Examples")
    select_options(page, a="method3, 250 words", b="method4, 250 words", metric="second")
    scroll_to(page, "#reader", 300)
    scroll_to(page, "#reader", 120)
    expected = get_position(page)
    page.reload()
    assert get_position(page) == expected
    assert (page.input_value("#a"), page.input_value("#metric")) == ("method3, 250 words", "second")
    page.click("#next")
    next_example, top = get_position(page)
    assert (next_example != expected[0], top) == (True, expected[1])
    copy = open_page(large_page, "#" + page.url.partition("#")[2])
    assert copy.inner_text(".example-id") == next_example
    assert 0 < copy.locator("#reader").bounding_box()["y"] < 100
    page.go_back()
    assert get_position(page) == expected
    scroll_to(page, "#wins", 200)
    expected = get_position(page)
    page.locator("#losses a").first.click()
    assert get_position(page)[0] != expected[0]
    assert 0 < page.locator("#reader").bounding_box()["y"] < 100
    page.go_back()
    assert get_position(page) == expected


def test_sticky_bar_does_not_scroll_the_page(open_page, large_page):
    page = open_page(large_page, "#section=reader")
    expected = get_position(page)[1]
    box = page.locator("#systems summary").bounding_box()
    page.mouse.click(box["x"] + 20, box["y"] + 10)
    for key in ("Escape", "Shift+Tab", "Shift+Tab", "Tab", "Tab", "Tab"):
        page.keyboard.press(key)
        assert get_position(page)[1] == expected
    select_options(page, budget="100 words")  # which halves the table above
    assert get_position(page)[1] == expected


def test_pointing_at_each_dot_gives_its_own_numbers(open_page, large_page):
    page = open_page(large_page, "#section=charts")
    dots = page.locator("#length .dot").evaluate_all(
        "(dots) => dots.map((dot) => [dot.ariaLabel, dot.getBoundingClientRect().toJSON()])"
    )
    assert len(dots) == 40
    for label, box in dots:
        page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        assert page.text_content("#length .readout").startswith(label)
    page.locator("#length .dot").first.focus()
    page.keyboard.press("ArrowRight")
    assert page.text_content("#length .readout") == dots[1][0]


def test_example_shows_copying_length_warning_and_metric_details(open_page, large_page):
    page = open_page(large_page, "#a=lead, 100 words&b=lead, 250 words")
    underlined = page.locator(".summary.b .copied").all_text_contents()
    assert re.findall(r"\w+", " ".join(underlined)) == re.findall(r"\w+", " ".join(SENTENCES[:25]))
    expect(page.locator("#length-warning")).to_contain_text(re.compile(r"A has \d+ words.*random"))
    details = page.locator(".summary.a .detail")
    expect(details).to_contain_text(
        [SENTENCES[7], SENTENCES[59], "Staff returned.", "<b>omits</b>"]
    )
    expect(page.locator(".summary.a")).to_contain_text("Missed key facts: 1 of 2")
    select_options(page, b="method1, 100 words")
    expect(page.locator("#length-warning")).to_be_hidden()


def test_phone_layout_and_keyboard_distance(open_page, large_page):
    page = open_page(large_page, width=390)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    for section in ("scores", "slices", "tests"):
        figure = page.locator(f"#{section} figure:visible").first
        expect(figure.locator(".scroll-hint")).to_be_visible()
        container = figure.locator(".scroll")
        container.evaluate("(element) => element.scrollTo(9999, 9999)")
        box = container.bounding_box()
        name, budget = (
            container.locator(f"td.{column}:visible").last.bounding_box()
            for column in ("name", "budget")
        )
        assert name["x"] == pytest.approx(box["x"], abs=1)
        assert budget["x"] == pytest.approx(name["x"] + name["width"], abs=1)
        assert container.locator("thead").bounding_box()["y"] == pytest.approx(box["y"], abs=1)
    page.focus("#a")
    focused_ids = []
    for _ in range(10):
        page.keyboard.press("Shift+Tab")
        focused_ids.append(page.evaluate("document.activeElement.id"))
    assert "metric" in focused_ids


def test_overall_winner_rank_order_and_menus_across_datasets(open_page, two_dataset_page):
    page = open_page(two_dataset_page, "#budget=100 words")
    overall = page.locator(".findings li:visible").first
    expect(overall).to_contain_text(re.compile(r"Best overall at 100 words\s+method19 1.00"))
    page.locator("#scores button:visible", has_text="Mean rank").click()
    expect(page.locator("#scores td.name:visible").first).to_have_text("method19")

    def find_changed_sections(**menus):
        script = """(sections) => Object.fromEntries(sections.map((section) => [
            section.id,
            section.innerText + [...section.querySelectorAll("th")].map((th) => th.className),
        ]))"""
        before = page.locator("header, section").evaluate_all(script)
        select_options(page, **menus)
        after = page.locator("header, section").evaluate_all(script)
        return {name for name in before if before[name] != after[name]}

    sections = {"top", "scores", "charts", "examples", "more", "slices", "tests"}
    assert find_changed_sections(metric="second") == sections
    expect(overall).to_contain_text(re.compile(r"Best overall at 100 words\s+lead 1.00"))
    assert find_changed_sections(data="bills") == sections | {"run"}
    for section in ("more", "slices", "tests", "run"):
        assert "news" not in page.inner_text(f"#{section}")
