import numpy as np
import pytest
from hypothesis import given
from scipy.spatial.distance import cdist

from roughkit import InputError, RoughkitWarning, critical_radius, inconsistency
from roughkit.runtime import progress
from tests.granules.forms import as_if_large, pair_limits, radii
from tests.naive import granules as naive
from tests.strategies import samples


@given(samples(max_rows=90), radii, pair_limits)
def test_inconsistency_equals_the_plain_loop(sample, radius, pair_limit):
    with as_if_large(pair_limit):
        found = inconsistency(sample.frame, sample.labels, radius=radius)
    assert found == naive.inconsistency(sample, radius)


@given(samples(max_rows=90))
def test_critical_radius_equals_the_plain_loop(sample):
    assert critical_radius(sample.frame, sample.labels) == naive.critical_radius(sample)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_long_table_equals_the_full_distance_matrix(n_jobs):
    random = np.random.default_rng(1)
    X, y = random.random((2500, 4)), random.integers(0, 3, 2500)
    scaled = (X - X.min(axis=0)) / np.ptp(X, axis=0)
    nearest = np.where(y[:, None] != y, cdist(scaled, scaled, "chebyshev"), np.inf).min(axis=1)
    assert critical_radius(X, y, n_jobs=n_jobs) == nearest.min()
    assert inconsistency(X, y, 0.07, n_jobs=n_jobs) == np.mean(nearest <= 0.07)


@pytest.mark.parametrize(
    ("name", "exact"),
    [("sonar", 0.1872), ("wdbc", 0.0961), ("wine", 0.1818), ("ionosphere", 0.1148)],
)
def test_inconsistency_begins_at_the_published_tables_critical_radii(public_table, name, exact):
    X, y = public_table(name)
    radius = critical_radius(X, y)
    assert radius == pytest.approx(exact, abs=5e-5)
    assert inconsistency(X, y, radius - 1e-6) == 0 < inconsistency(X, y, radius)


def test_duplicates_are_skipped_and_nominal_columns_are_ignored_as_a_last_resort():
    assert critical_radius([[0], [0], [1], [4]], list("abab")) == 0.25
    assert critical_radius([[0, "u"], [1, "v"], [4, "w"]], list("aba")) == 0.25
    assert critical_radius([["u"], ["v"]], list("ab")) == 0


@pytest.mark.parametrize("radius", [-0.1, float("nan"), "wide", None])
def test_a_bad_radius_is_refused(radius):
    with pytest.raises(InputError, match="radius"):
        inconsistency([[0], [1]], [0, 1], radius)


def test_a_long_run_is_announced(monkeypatch):
    monkeypatch.setattr(progress, "LONG_RUN_SECONDS", 0)
    with pytest.warns(RoughkitWarning, match="compares pairs of rows"):
        inconsistency([[0.1], [0.2], [0.9]], [0, 1, 1], 0.3)
