from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from roughkit import InputError, RoughkitWarning, approximations, dependency
from tests.granules.forms import as_if_large, pair_limits, radii
from tests.naive import granules as naive
from tests.strategies import samples


@pytest.mark.filterwarnings("ignore:Left out")
@given(
    samples(max_rows=90),
    radii,
    st.sampled_from(["any", "value"]),
    st.sampled_from(["1", "0.8", "0.6"]),
    st.sets(st.integers(0, 4)),
    pair_limits,
)
def test_equal_the_plain_loop(sample, radius, missing, precision, dropped, pair_limit):
    columns = [column for column in range(len(sample.nominal)) if column not in dropped]
    shares = naive.memberships(sample, radius, columns, missing)
    assume(shares)
    options = {"columns": columns, "radius": radius, "missing": missing}
    with as_if_large(pair_limit):
        found = approximations(sample.frame, sample.labels, precision=float(precision), **options)
        gamma = dependency(sample.frame, sample.labels, precision=float(precision), **options)
    expected = np.zeros_like(found.membership)
    expected[list(shares)] = list(shares.values())
    lower, upper = expected >= float(precision), expected > float(1 - Fraction(precision))
    np.testing.assert_array_equal(found.membership, expected)
    np.testing.assert_array_equal(found.lower, lower)
    np.testing.assert_array_equal(found.upper, upper)
    np.testing.assert_array_equal(found.boundary, upper & ~lower)
    assert found.left_out == len(sample.rows) - len(shares)
    assert gamma == found.positive.sum() / len(shares)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_long_table_with_missing_values_equals_the_full_matrix(n_jobs):
    random = np.random.default_rng(2)
    X, y = random.random((2000, 4)), random.integers(0, 5, 2000)
    X[:, :3][random.random((2000, 3)) < 0.1] = np.nan
    X[:, 3] = X[:, 3] > 0.3
    scaled = (X - np.nanmin(X, axis=0)) / (np.nanmax(X, axis=0) - np.nanmin(X, axis=0))
    related = np.all([~(abs(cells[:, None] - cells) > 0.1 + 1e-9) for cells in scaled.T], axis=0)
    counts = related @ np.eye(5)[y]
    found = approximations(X, y, radius=0.1, n_jobs=n_jobs)
    np.testing.assert_array_equal(found.membership, counts / counts.sum(axis=1, keepdims=True))


def test_a_membership_on_the_threshold_is_in_the_lower_set_and_its_rest_in_no_upper_set():
    found = approximations([["u"]] * 5, list("aaaab"), precision=0.8)
    assert found.lower[0].tolist() == found.upper[0].tolist() == [True, False]


def test_an_empty_row_is_left_out_and_counted():
    X, y = [["u", 1.0], ["v", 2.0], [None, None]], [7, -1, 7]
    with pytest.warns(RoughkitWarning, match="Left out 1 row"):
        found, gamma = approximations(X, y), dependency(X, y)
    assert (found.left_out, gamma, found.classes.tolist()) == (1, 1, [-1, 7])
    assert found.upper.tolist() == [[False, True], [True, False], [False, False]]
    assert "3 rows, 1 of them left out" in repr(found)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_columns_go_by_name_index_or_mask(frame):
    X, y = frame({"coat": list("uuvv"), "size": [1, 2, 3, 3]}), list("abab")
    assert {dependency(X, y, columns=given) for given in ("size", [1], [False, True])} == {0.5}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"precision": 0.5}, "precision"),
        ({"missing": "drop"}, "missing"),
        ({"radius": -1}, "radius"),
        ({"columns": ["siz"]}, "Did you mean 'size'"),
    ],
)
@pytest.mark.parametrize("function", [approximations, dependency])
def test_bad_arguments_are_refused(function, options, message):
    with pytest.raises(InputError, match=message):
        function(pd.DataFrame({"size": [1, 2]}), [0, 1], **options)


def test_a_table_of_missing_values_is_refused():
    with pytest.raises(InputError, match="Every cell"):
        dependency(np.full((3, 2), np.nan), [0, 1, 0])
