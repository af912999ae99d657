"""What is learnt from: the target, the columns set aside, and the rows that repeat."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import roughkit
from roughkit.analysis.prepare.labelled import read_labelled
from roughkit.analysis.prepare.screening import leaking_columns
from roughkit.analysis.prepare.target import MAX_CLASSES
from roughkit.analysis.settings import Settings
from roughkit.table.groups import equal_rows
from tests.analysis.tables import loans, noise
from tests.tables import mixed_table

N = 300
RANDOM = np.random.default_rng(0)
WORDS = "the a loan was late early paid client called again never sent form".split()  # noqa: SIM905


def prepared(table, **options):
    return read_labelled(table, Settings.of(**options))


def beside_loans(name, values):
    return loans(N).insert_column(0, pl.Series(name, values))


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("n", range(N), "row number"),
        ("entry", range(1, N + 1), "row number"),
        ("ticket", range(50_001, 50_001 + N), "row number"),
        ("Unnamed: 0", RANDOM.permutation(2 * N)[:N], "row number"),
        ("customerID", RANDOM.integers(0, 10**8, N), "identifier"),
        ("account_number", RANDOM.integers(0, 10**8, N), "identifier"),
        ("x0", np.tile(np.arange(N // 3), 3) * 97 + np.arange(N) // 100 + 10**6, None),
        ("x0", RANDOM.integers(10**5, 10**6, N), None),
        ("invoice", RANDOM.integers(100, 10**5, N), None),
        ("mail", [f"u{number}@example.org" for number in range(N)], "identifier"),
        ("remark", [" ".join(RANDOM.choice(WORDS, 7)) for _ in range(N)], "free text"),
        ("country", ["PL"] * N, "constant"),
        ("unit", [1.5] * N, "constant"),
        ("fax", pl.Series([None] * N, dtype=pl.String), "empty"),
        ("salary", RANDOM.permutation(10**5)[:N], None),
        ("sorted salary", np.sort(RANDOM.permutation(10**5)[:N]), None),
        ("rank", RANDOM.permutation(N), None),
        ("year", range(1700, 1700 + N), None),
        ("load", range(20, 20 + N), None),
        ("Dose (mg)", range(N), None),
        ("uric acid", RANDOM.permutation(10**4)[:N], None),
        ("number of visits", RANDOM.permutation(10**4)[:N], None),
        ("index", RANDOM.random(N), None),
        ("store_id", RANDOM.integers(0, 6, N), None),
        ("ticked", ["x", None, None] * (N // 3), None),
        ("town", [f"town {number % 60}" for number in range(N)], None),
    ],
)
def test_only_useless_columns_are_set_aside(name, values, reason):
    assert prepared(beside_loans(name, values)).ignored.get(name) == reason


def test_keep_overrules_the_screening_and_the_reducer():
    analysis = roughkit.analyze(beside_loans("n", range(N)), keep=["n", "age"], compare=False)
    assert {"n", "age", "income"} <= set(analysis.summary.kept)
    assert analysis.summary.ignored == ["applicant"]


def test_values_of_unlabelled_rows_make_no_identifier():
    towns = [f"town {at % 4 if at < 20 else at}" for at in range(200)]
    table = pl.DataFrame({"town": towns, "y": ["a", "b"] * 10 + [None] * 180})
    assert prepared(table).names == ["town"]


def test_the_only_column_is_no_row_number():
    assert prepared(pl.DataFrame({"t": range(100), "y": np.arange(100) > 70})).names == ["t"]


@pytest.mark.parametrize("leak", ["text", "number", "holes", "codes", "nearly"])
def test_a_column_that_gives_the_target_away_is_found(leak):
    is_yes = (loans(N)["approved"] == "yes").to_numpy()
    values = {
        "text": np.where(is_yes, "paid out", "closed"),
        "number": is_yes + RANDOM.random(N),
        "holes": np.where(is_yes, RANDOM.random(N), np.nan),
        "codes": 2 * RANDOM.integers(0, 20, N) + is_yes,
        "nearly": is_yes ^ (np.arange(N) < 3),
    }[leak]
    data = prepared(beside_loans("leak", values))
    assert [data.names[at] for at in leaking_columns(data.table, data.labels)] == ["leak"]


def test_a_rare_class_makes_no_column_a_giveaway():
    data = prepared(noise(400, 50).with_columns(pl.Series("label", np.arange(400) < 12)))
    assert leaking_columns(data.table, data.labels) == []


@pytest.mark.filterwarnings("ignore:No column tells")
def test_unlabelled_rows_are_counted_and_the_others_keep_their_numbers():
    table = pl.DataFrame({"x": [9, 1, 1, 2, 2, 3, 1], "y": [None, "a", "b", "a", "a", "b", "b"]})
    summary = roughkit.analyze(table, compare=False).summary
    assert (summary.rows, summary.unlabelled, summary.twins.contradictory) == (6, 1, 3)
    (group,) = summary.twins.contradictions
    assert (group.first_rows, group.classes) == ([2, 3, 7], [("a", 1), ("b", 2)])


@given(
    st.lists(st.tuples(*[st.sampled_from([0.0, -0.0, 1.0, 2.0, np.nan, -np.nan])] * 3), min_size=1)
)
def test_groups_are_the_equal_rows(rows):
    groups = equal_rows(np.array(rows).T.copy())[1]
    keys = [tuple(None if cell != cell else cell for cell in row) for row in rows]
    assert len(set(groups)) == len(set(keys)) == len(set(zip(groups, keys, strict=True)))


@pytest.mark.parametrize("labels", [[-1, 7, 30], [False, True], ["elm", "oak"], list(range(26))])
def test_labels_keep_their_type(labels):
    table = pl.DataFrame(
        {"x": np.arange(780) % len(labels) * 0.5, "y": labels * (780 // len(labels))}
    )
    analysis = roughkit.analyze(table, compare=False)
    assert repr(analysis.summary.classes) == repr(labels)
    assert analysis.model.predict(table).tolist() == table["y"].to_list()


def test_the_limit_on_classes():
    labels = [f"c{number}" for number in range(MAX_CLASSES + 1)] * 3
    with pytest.raises(roughkit.InputError, match="501 classes, and the limit is 500"):
        prepared(pl.DataFrame({"x": RANDOM.random(len(labels)), "y": labels}))


def test_pandas_frames_and_arrays_are_taken_as_they_are():
    frame, labels = mixed_table(200)
    summary = roughkit.analyze(frame.assign(label=labels)).summary
    assert {"income", "region"} <= set(summary.kept) and summary.command is None
    numbers = frame[["żółć", "income"]].to_numpy(dtype=float, na_value=np.nan)
    assert roughkit.analyze(numbers, labels, compare=False).summary.kept[0] == "x1"
