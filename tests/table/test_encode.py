import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roughkit import InputError
from roughkit.table import UNSEEN, Column, encode_labels, encode_table, learn_table
from roughkit.table.units import from_number, tidy_threshold, to_number
from tests.naive.common import scale
from tests.strategies import samples

COLUMNS = {
    "number": [1.5, None, 3.0],
    "text": ["b", None, "a"],
    "flag": [True, None, False],
    "date": [dt.date(2020, 2, 29), None, dt.date(1900, 1, 1)],
    "datetime": [dt.datetime(2020, 1, 1, 9, 30, 0, 1), None, dt.datetime(1969, 1, 1)],
    "utc": [dt.datetime(2020, 1, 1, tzinfo=dt.UTC), None, dt.datetime(2021, 1, 1, tzinfo=dt.UTC)],
    "time": [dt.time(9, 30), None, dt.time(23, 59, 59)],
    "duration": [dt.timedelta(days=2), None, dt.timedelta(seconds=-1)],
    "decimal": [Decimal("1.5"), None, Decimal("2.0")],
}
FORMS = {
    "pandas": lambda: pd.DataFrame(COLUMNS),
    "nullable": lambda: pd.DataFrame(COLUMNS).convert_dtypes(),
    "arrow-backed": lambda: pl.DataFrame(COLUMNS).to_pandas(use_pyarrow_extension_array=True),
    "polars": lambda: pl.DataFrame(COLUMNS),
    "arrow": lambda: pl.DataFrame(COLUMNS).to_arrow(),
    "lists": lambda: [list(row) for row in zip(*COLUMNS.values(), strict=True)],
}


def decoded(table):
    return [
        [None if np.isnan(cell) else from_number(column, cell) for cell in cells]
        for column, cells in zip(table.schema.columns, table.values, strict=True)
    ]


@pytest.mark.parametrize("learnt", FORMS)
def test_every_kind_survives_in_every_form(learnt):
    table = learn_table(FORMS[learnt]())
    assert decoded(table) == list(COLUMNS.values())
    for form in FORMS.values():
        np.testing.assert_array_equal(encode_table(form(), table.schema).values, table.values)


@given(samples())
def test_scaling_equals_the_definition(sample):
    table, expected = learn_table(sample.frame), scale(sample.rows, sample.nominal)
    for at in np.flatnonzero(~np.array(sample.nominal)):
        column = np.array([row[at] for row in expected], dtype=float)
        np.testing.assert_array_equal(table.scaled()[at], column)


def test_long_polars_text_equals_pandas():
    frame = pd.DataFrame({"a": ["x", None, "^.*$", ""] * 200, "b": pd.Categorical([2, 1] * 400)})
    ours, theirs = learn_table(frame), learn_table(pl.from_pandas(frame), ["a", "b"])
    assert ours.schema == theirs.schema
    np.testing.assert_array_equal(ours.values, theirs.values)


def test_categories_match_by_value_and_unseen_ones_match_nothing():
    schema = learn_table(pd.DataFrame({"code": [7, 3, 7]}), ["code"]).schema
    for cells in ([3, 9, 7], [3.0, 9.0, 7.0], ["3", "007", "7"]):
        assert encode_table(pd.DataFrame({"code": cells}), schema).values.tolist() == [
            [0, UNSEEN, 1]
        ]


def test_ordered_levels_keep_their_order():
    for frame in (
        pd.DataFrame({"size": pd.Categorical(["L", "S"], list("SML"), ordered=True)}),
        pl.DataFrame({"size": pl.Series(["L", "S"], dtype=pl.Enum(list("SML")))}),
    ):
        table = learn_table(frame)
        assert table.values.tolist() == [[2, 0]]
        assert table.schema.ordered[0] and table.schema.nominal[0]


@pytest.mark.parametrize("listed", [["x1"], [1], [-2], [False, True, False], "x1"])
def test_categorical_features_by_name_index_or_mask(listed):
    X = np.array([["1.5", "1", "a"], ["2.5", "2", "b"]])
    assert learn_table(X, listed).schema.nominal.tolist() == [False, True, True]


@pytest.mark.parametrize(
    ("X", "listed", "message"),
    [
        (pd.DataFrame({"a": []}), None, "empty"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), None, "Two columns are named 'a'"),
        (pd.DataFrame({"a": [*range(30), "lost"]}), None, "also 'lost'"),
        (pd.DataFrame({"income": [1]}), ["incom"], "Did you mean 'income'"),
        (np.ones((2, 2)), [5], "holds 5"),
        (np.array([[1.0], [-1e308]]), None, "row 2"),
    ],
)
def test_bad_tables_are_refused_by_cause(X, listed, message):
    with pytest.raises(InputError, match=message):
        learn_table(X, listed)


def test_a_word_in_a_number_column_is_named():
    schema = learn_table(pd.DataFrame({"kg": [1.0, 2.0]})).schema
    with pytest.raises(InputError, match=r"'kg' held numbers in training, but now holds 'heavy'"):
        encode_table(pd.DataFrame({"kg": ["1", "heavy"]}), schema)


@pytest.mark.parametrize("wrap", [list, np.array, pd.Series, pl.Series, pd.Categorical])
@pytest.mark.parametrize("labels", [["b", "a", "b"], [30, -1, 30], [True, False, True]])
def test_labels_keep_their_type(wrap, labels):
    classes, codes = encode_labels(wrap(labels), 3)
    assert codes.tolist() == [1, 0, 1]
    assert [(type(one), one) for one in classes[codes].tolist()] == [(type(v), v) for v in labels]


def test_a_lone_label_among_many_is_kept():
    labels = np.array(["m", "c"] * 2000 + ["z", "a", "d", "z"])
    classes, codes = encode_labels(labels, len(labels))
    assert classes.tolist() == list("acdmz") and (classes[codes] == labels).all()


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["a", np.nan], "NaN"),
        (["a", None], "None"),
        ([0.5, 1.0], "continuous"),
        (["a", 1], "mixes"),
    ],
)
def test_bad_labels_are_refused(labels, message):
    with pytest.raises(InputError, match=message):
        encode_labels(labels, 2)


@given(st.floats(-1e12, 1e12), st.floats(1e-12, 1e3), st.sampled_from(["below", "above"]))
def test_a_tidy_threshold_parts_the_same_values(below, gap, includes):
    above = max(below + gap, np.nextafter(below, np.inf))
    tidy = tidy_threshold(Column("x"), (below + above) / 2, below, above, includes=includes)
    assert below <= tidy < above if includes == "below" else below < tidy <= above


def test_thresholds_are_as_short_as_they_can_be():
    assert tidy_threshold(Column("x"), 16.7951, 16.77, 16.82, includes="below") == 16.8
    column = Column("day", "date")
    below, above = to_number(dt.date(2020, 2, 20)), to_number(dt.date(2020, 3, 4))
    tidy = tidy_threshold(column, (below + above) / 2, below, above, includes="above")
    assert from_number(column, tidy) == dt.date(2020, 3, 1)


def test_long_codes_beside_a_hole_stay_apart():
    codes = (2**60 + 1, 2**60 + 2)
    table = learn_table(pl.DataFrame({"account": [*codes, None]}), ["account"])
    assert table.schema.columns[0].categories == codes


@pytest.mark.parametrize("listed", [None, ["wide"]])
def test_128_bit_integers_are_read(listed):
    X = pl.DataFrame({"wide": pl.Series([0, 1], dtype=pl.Int128)})
    assert learn_table(X, listed).values.tolist() == [[0, 1]]


def test_the_last_moment_of_the_calendar_comes_back():
    column = Column("valid until", "datetime")
    assert from_number(column, to_number(dt.datetime.max)) == dt.datetime.max


@pytest.mark.parametrize("X", [{"a": [1]}, pl.LazyFrame({"a": [1]})])
def test_what_is_nearly_a_frame_is_refused_with_the_cure(X):
    with pytest.raises(InputError, match=r"Use (pandas.DataFrame\(X\)|X.collect\(\))"):
        learn_table(X)
