"""The scores again for each group or period."""

import datetime as dt

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import roughkit
from roughkit.analysis.validate.breakdown import groups_of
from roughkit.table import learn_table
from tests.analysis.tables import loans


def by(table, **options):
    return roughkit.analyze(table, "approved", compare=False, **options)


def sizes_of(values):
    table = learn_table(pl.DataFrame({"x": values}))
    groups = groups_of(table.schema.columns[0], table.values[0])
    codes, sizes = np.unique(groups.codes, return_counts=True)
    return {groups.names[code]: size for code, size in zip(codes, sizes, strict=True)}


@pytest.mark.parametrize(
    ("n_days", "first", "size", "n_periods"),
    [
        (10, "2023-01-01", 1, 10),
        (365, "2023-01", 31, 12),
        (730, "2023 Q1", 90, 8),
        (3650, "2023", 365, 10),
    ],
)
def test_dates_go_by_the_shortest_periods_that_are_few(n_days, first, size, n_periods):
    sizes = sizes_of([dt.date(2023, 1, 1) + dt.timedelta(day) for day in range(n_days)])
    assert next(iter(sizes.items())) == (first, size) and len(sizes) == n_periods


def test_many_numbers_go_by_ranges_and_missing_values_apart():
    assert sizes_of([1.5, 2, 2, None]) == {"1.5": 1, "2": 2, None: 1}
    assert sizes_of(range(100)) == {f"{low} to {low + 19}": 20 for low in range(0, 100, 20)}
    assert sizes_of([None, None]) == {None: 2}


def test_the_rarest_of_many_categories_are_pooled():
    sizes = sizes_of([f"shop {at}" for at in [*range(130), *range(30, 130)]])
    assert sizes.pop("the other 30 values") == 30
    assert sizes == {f"shop {at}": 2 for at in range(30, 130)}


@pytest.mark.parametrize(
    "options", [{}, {"ignore": "housing"}, {"ignore": "age, housing"}, {"group": "housing"}]
)
def test_a_column_gives_groups_whether_or_not_the_model_may_use_it(options):
    summary, plain = by(loans(), by="housing", **options).summary, by(loans(), **options).summary
    assert (summary.rules, summary.auc) == (plain.rules, plain.auc)
    assert summary.ignored_because == plain.ignored_because
    rates = loans().group_by("housing").agg((pl.col("approved") == "yes").mean())
    assert {one.value: one.base_rate for one in summary.by} == pytest.approx(dict(rates.rows()))
    flagged = sum(one.flagged * one.scored_rows for one in summary.by)
    assert flagged == pytest.approx(summary.flagged * 300)


def test_groups_of_a_test_table_have_the_scores_of_their_rows():
    test = loans(200, seed=1)
    analysis = by(loans(), by="housing", ignore="housing", test=test)
    assert len(analysis.summary.by) == 3
    for one in analysis.summary.by:
        own = test.filter(housing=one.value)
        flagged = analysis.model.predict(own) == analysis.summary.positive
        assert (one.scored_rows, one.flagged) == (len(own), flagged.mean())
        if one.auc is not None:
            risks = analysis.model.predict_proba(own)[:, 1]
            assert one.auc == pytest.approx(roc_auc_score(own["approved"], risks))


def test_time_shows_each_period_that_was_held_out():
    analysis = by(loans(), time="applied", by="housing")
    periods = [one for one in analysis.summary.by if one.column == "applied"]
    assert len(periods) == analysis.summary.folds == len(analysis.summary.by) - 3
    for one in periods:
        first, last = map(dt.date.fromisoformat, one.value.split(" to "))
        assert one.scored_rows == loans()["applied"].is_between(first, last).sum()
        assert one.value in analysis.to_text() and one.value in analysis.to_html()


@pytest.mark.parametrize(("name", "message"), [("housng", "housing"), ("approved", "the target")])
def test_a_column_that_cannot_give_groups_is_refused(name, message):
    with pytest.raises(roughkit.InputError, match=message):
        by(loans(), by=name)
