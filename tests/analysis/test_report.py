"""The report in a real browser: wide, narrow and printed."""

import os
import shutil

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import sync_playwright

import roughkit
from roughkit.report.wording import percent, premise_parts
from tests.analysis.tables import loans, noise

MARKUP = "<img src=x onerror=\"document.title='run'\"></td><script>document.title='run'</script>"
LAYOUTS = {"wide": (1280, "screen"), "narrow": (360, "screen"), "printed": (688, "print")}
"""Widths in pixels. The last is that of an A4 page within its margins."""


def many_classes(n_classes):
    table = noise(20 * n_classes, 3, n_classes)
    code = table["label"].str.slice(1).cast(pl.Float64)
    return table.with_columns(
        column_0=pl.col("column_0") / 2 + code, label="species " + table["label"]
    )


def with_markup():
    table = loans().rename({"income": MARKUP, "approved": "{{ 7 * 7 }}", "housing": "w" * 120})
    return table.with_columns(pl.col(pl.String).replace({"yes": MARKUP, "other": MARKUP}))


def wide():
    table = noise(40, 12_582)
    return table.with_columns(label=pl.col("column_7") > 0)


ANALYSES = {
    "2 classes": lambda: roughkit.analyze(loans(), max_error=0.1),
    "26 classes": lambda: roughkit.analyze(many_classes(26), compare=False),
    "40 classes": lambda: roughkit.analyze(many_classes(40), compare=False),
    "12,582 columns": lambda: roughkit.analyze(wide(), compare=False),
    "no rules": lambda: roughkit.analyze(
        loans(), model="neighborhood", reducer="none", compare=False
    ),
    "markup": lambda: roughkit.analyze(with_markup(), compare=False),
}


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on the PATH")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path) as one:
        yield one


@pytest.mark.parametrize("name", ANALYSES)
def test_the_report_is_whole_offline_and_fits_the_page(browser, name, tmp_path):
    analysis, path, fetched = ANALYSES[name](), tmp_path / "report.html", []
    summary = analysis.summary
    path.write_text(analysis.to_html(), encoding="utf-8")
    assert path.stat().st_size < 300_000
    with browser.new_page(offline=True) as page:
        page.on("request", lambda request: fetched.append(request.url))
        page.on("console", lambda message: fetched.append(message.text))
        page.goto(path.as_uri())
        assert fetched == [path.as_uri()]
        assert page.title() == f"What predicts {summary.target}"
        assert page.locator("script, img, a, link").count() == 0
        assert page.locator("section").count() == 9
        assert percent(summary.accuracy) in page.inner_text("#summary")
        assert all(column in page.inner_text("#columns") for column in summary.kept)
        assert page.locator(".rules tbody tr").count() == len(summary.rules)
        if len(summary.classes) <= 30:
            cells = [int(cell or 0) for cell in page.locator(".matrix tbody td").all_inner_texts()]
            assert cells == np.ravel(summary.confusion).tolist()
        for layout, (width, media) in LAYOUTS.items():
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(media=media)
            assert page.evaluate("document.documentElement.scrollWidth") <= width, layout
            assert page.locator("#deferral svg").bounding_box()["width"] > 250, layout
        assert page.pdf().startswith(b"%PDF")


def test_a_rule_reads_as_a_sentence():
    tests = [
        ("age", "<=", 65.0),
        ("town", "in", ("A", "B")),
        ("age", ">", 18.5),
        ("fax", "is missing"),
    ]
    rule = roughkit.Rule(
        tuple(roughkit.Condition(*test) for test in tests), "yes", 1, 1, 1, 1, 1, 1
    )
    assert premise_parts(rule) == [
        ("age", "is above 18.5 but at most 65"),
        ("town", "is A or B"),
        ("fax", "is missing"),
    ]


def test_a_share_is_never_rounded_to_all_or_nothing():
    assert list(map(percent, [0, 1e-5, 0.99999, 1])) == ["0.0%", "<0.1%", ">99.9%", "100.0%"]
