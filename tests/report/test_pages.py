"""The pages, in a real browser."""

import shutil
from dataclasses import replace

import pytest

from oddsproof.evidence import (
    Chart,
    Claim,
    Derivation,
    DerivationLine,
    Finding,
    RefutationKind,
    Series,
    TableExhibit,
    Verdict,
)
from oddsproof.ledger.entry import Entry
from oddsproof.ledger.html import FEATURED_CHARTS, HEADLINES, render_ledger_page
from oddsproof.ledger.selection import load_claims
from oddsproof.report.derivation import render_derivation_page

MARKUP = '<img src=x onerror="document.title=1"> & $x^$ </script>'
CHART = Chart(
    "Gaps", "x", "y", [Series("a", [1, 2], [3, 4]), Series("b", [1, 2], [1, 9], True)], True
)
STEPS = Derivation(
    "weight.proof",
    [
        DerivationLine("positive a, b"),
        DerivationLine("w = ln(a / b)", r"w = \ln\frac{a}{b}", "proved"),
        DerivationLine("a < b", "a < b", "refuted", "At a = 2, b = 1."),
    ],
)


def make_entry(id, verdict, *exhibits, text="A claim."):
    return Entry(Claim(id, text, None, verdict), Finding(verdict, f"Found for {id}.", "", exhibits))


ENTRIES = [
    make_entry("book/eq-3-14", Verdict.PROVED, STEPS),
    make_entry(
        "book/table-3-1",
        Verdict.REFUTED,
        TableExhibit("Cells", ["a", "b"], [[1, 0.5], [2, None]], [1]),
    ),
    make_entry("book/section-4.3.4/naive-bayes", Verdict.REFUTED),
    make_entry(
        "book/table-4-2",
        Verdict.REPRODUCED,
        TableExhibit("Wide", ["column"] * 30, [[0.12345] * 30]),
    ),
    make_entry("theory/printed-weights", Verdict.REPRODUCED, CHART),
]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("no chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def load_page(browser, tmp_path):
    """Open a page offline. Any error, or any request for another file, fails the test."""
    path, errors, contexts = tmp_path / "page.html", [], []

    def open_page(html, fragment="", **options):
        path.write_text(html, encoding="utf-8")
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", errors.append)
        page.on("console", lambda message: errors.append(message.text))
        page.on(
            "request", lambda request: path.as_uri() in request.url or errors.append(request.url)
        )
        page.goto(path.as_uri() + fragment)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []


def get_visible_ids(page):
    return [claim.get_attribute("id") for claim in page.locator(".claim:visible").all()]


def test_ledger_page_filters_combine(load_page):
    page = load_page(render_ledger_page(ENTRIES))
    assert get_visible_ids(page) == [entry.id for entry in ENTRIES]
    page.check("[value=refuted]")
    assert get_visible_ids(page) == ["book/table-3-1", "book/section-4.3.4/naive-bayes"]
    page.select_option("[name=chapter]", ENTRIES[2].chapter_heading)
    assert get_visible_ids(page) == ["book/section-4.3.4/naive-bayes"]
    assert page.locator(".chapter:visible").count() == 1
    page.check("[value=reproduced]")
    page.fill("[name=query]", "TABLE-4")
    assert get_visible_ids(page) == ["book/table-4-2"]
    assert page.inner_text("output") == "1 of 5"


def test_substantive_refutations_lead_page_and_kind_filters(load_page):
    entries = [
        replace(entry, claim=replace(entry.claim, kind=kind))
        for entry, kind in zip(ENTRIES[1:3], ["typo", RefutationKind.SUBSTANTIVE], strict=True)
    ]
    page = load_page(render_ledger_page([ENTRIES[0], *entries]))
    assert page.locator("#substantive a").all_text_contents() == [entries[1].id]
    page.select_option("[name=kind]", "typo")
    assert get_visible_ids(page) == [entries[0].id]


def test_link_to_filtered_claim_opens_it(load_page):
    page = load_page(render_ledger_page(ENTRIES), "#book/table-3-1")
    assert page.locator("tr.flagged:visible").inner_text().split() == ["2"]
    page.check("[value=refuted]")
    page.click("#findings a[href='#book/eq-3-14']")
    assert page.get_by_text("Found for book/eq-3-14.").is_visible()
    page.click("summary a[href='#book/table-4-2']")
    assert page.get_by_text("Found for book/table-4-2.").is_visible()


def test_long_table_lists_flagged_rows_first(load_page):
    grid = TableExhibit("Long", ["n"], [[number] for number in range(40)], [30])
    page = load_page(render_ledger_page([make_entry("theory/x", Verdict.REFUTED, grid)]))
    assert page.locator("td").all_text_contents() == [*map(str, [30, *range(30), *range(31, 40)])]
    assert page.locator(".flagged").text_content() == "30"


def test_every_link_has_one_target(load_page):
    page = load_page(render_ledger_page(ENTRIES))
    ids = page.eval_on_selector_all("[id]", "elements => elements.map(element => element.id)")
    links = page.eval_on_selector_all(
        "a", "elements => elements.map(element => element.hash.slice(1))"
    )
    assert len(ids) == len(set(ids))
    assert {entry.id for entry in ENTRIES} <= set(links) <= set(ids)


def test_claim_id_in_summary_becomes_link(load_page):
    finding = Finding(Verdict.REFUTED, "See book/eq-3-14, and <theory/absent>.")
    page = load_page(
        render_ledger_page([ENTRIES[0], replace(ENTRIES[1], finding=finding)]), "#book/table-3-1"
    )
    assert page.locator(".evidence p.searchable:visible").text_content() == finding.summary
    page.click(".evidence a:visible")
    assert page.locator("math").first.is_visible()


def test_mathematics_is_typeset_and_charts_are_drawn(load_page):
    page = load_page(render_ledger_page(ENTRIES), "#book/eq-3-14")
    numerator, denominator = (part.bounding_box() for part in page.locator("mfrac > *").all())
    assert numerator["y"] + numerator["height"] <= denominator["y"]
    assert page.locator("math").last.text_content() == "a<b"
    assert "Gaps" in page.locator("#charts svg").text_content()


def test_narrow_viewport_has_no_horizontal_overflow(load_page):
    page = load_page(render_ledger_page(ENTRIES), viewport={"width": 340, "height": 700})
    page.eval_on_selector_all(
        "details", "elements => elements.forEach(element => element.open = true)"
    )
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_claims_without_javascript_are_readable(load_page):
    page = load_page(render_ledger_page(ENTRIES), java_script_enabled=False)
    assert not page.locator("#filters").is_visible()
    page.locator("summary .searchable").first.click()
    assert page.get_by_text("Found for book/eq-3-14.").is_visible()


def test_headlines_follow_computed_verdicts(load_page):
    entries = [make_entry(id, min(verdicts)) for _, verdicts, ids in HEADLINES for id in ids]
    page = load_page(render_ledger_page(entries))
    assert page.locator("#findings li").count() == len(entries)
    assert page.locator("#conclusion").count() == 1
    assert page.locator("#changed").count() == 0

    changed = replace(entries[0], finding=Finding(Verdict.REFUTED, "It broke."))
    page = load_page(render_ledger_page([changed, *entries[1:]]))
    assert changed.id not in page.inner_text("#findings")
    assert changed.id in page.inner_text("#changed")
    assert page.locator("#conclusion").count() == 0


def test_headlines_match_verdicts_on_record():
    on_record = {claim.id: claim.on_record for claim in load_claims()}
    assert set(FEATURED_CHARTS) <= on_record.keys()
    for _, verdicts, ids in HEADLINES:
        assert {on_record[id] for id in ids} <= verdicts


def test_empty_ledger_renders(load_page):
    assert "0 claims" in load_page(render_ledger_page([])).inner_text("header")


def test_derivation_page_links_to_refuted_step(load_page):
    page = load_page(render_derivation_page([(STEPS, [])]))
    assert page.inner_text("h1") == "1 of 2 steps refuted"
    page.click("a")
    assert "At a = 2, b = 1." in page.inner_text(":target")


def test_user_text_is_escaped(load_page):
    latex = [r"\text{<img src=x>}", r"\text{&lt;img src=x&gt;}", r"\href{page.html}{x}", r"\frac{^"]
    lines = [DerivationLine(MARKUP, formula, "unknown", MARKUP) for formula in latex]
    exhibits = TableExhibit(MARKUP, [MARKUP], [[MARKUP]]), replace(CHART, title=MARKUP)
    for html in (
        render_derivation_page([(Derivation(MARKUP, lines), [3])]),
        render_ledger_page([make_entry("theory/x", Verdict.HELD, *exhibits, text=MARKUP)]),
    ):
        page = load_page(html)
        assert page.locator("img, math [href]").count() == 0
        assert MARKUP in page.inner_text("main")
