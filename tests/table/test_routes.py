"""One model and one table give one answer, whatever holds the table."""

import datetime as dt
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.pipeline import make_pipeline

import roughkit as rk
from roughkit.analysis.predict import predict_file
from roughkit.io import stream
from roughkit.io.write import write_batches
from roughkit.table import Column, Schema, encode_table, learn_table

pytestmark = pytest.mark.filterwarnings("ignore::roughkit.RoughkitWarning")

N_ROWS = 240
PLANS = [10**17 + 1, 10**17 + 2]


def table_and_labels(seed):
    """Each column, its missing values included, settles the class of some rows."""
    random = np.random.default_rng(seed)
    days = random.integers(0, 60, N_ROWS).tolist()
    X = pd.DataFrame(
        {
            "amount": random.choice([7.54, 7.55, 7.56, 1234.5, np.nan], N_ROWS),
            "region": random.choice(np.array(["North", "South", None]), N_ROWS),
            "day": pd.to_datetime([dt.date(2021, 1, 1) + dt.timedelta(day) for day in days]),
            "plan": random.choice(PLANS, N_ROWS),
        }
    )
    signs = X.amount >= 7.55, X.region.isna(), X.day.dt.month == 2, X.plan == PLANS[0]
    return X, np.where(sum(signs) + (X.region == "North") / 2 > 1.7, "yes", "no")


def as_text(X, marks=".,", date="%d/%m/%Y", marker="-999"):
    amounts = [f"{one:,.2f}".translate(str.maketrans(".,", marks)) for one in X.amount]
    return pd.DataFrame(
        {
            "amount": np.where(X.amount.isna(), marker, amounts),
            "region": X.region.str.upper().add(" ").fillna(marker),
            "day": X.day.dt.strftime(date),
            "plan": X.plan.astype(str),
        }
    )


def frames(X):
    marked = X.fillna({"amount": -999, "region": ""})
    return [
        X,
        marked,
        X.astype({"amount": "float32", "region": "category"}),
        X.convert_dtypes().astype({"amount": "Float32"}),
        pl.from_pandas(marked).cast({"amount": pl.Float32, "day": pl.Date}),
        pl.from_pandas(X).to_arrow(),
        as_text(X),
        pl.from_pandas(as_text(X, date="%d %b %Y", marker="?")),
    ]


def files(X, folder):
    X.to_csv(folder / "plain.csv", index=False)
    as_text(X).to_csv(folder / "text.tsv", index=False, sep="\t")
    as_text(X, ",.", "%d.%m.%Y", "N/A").to_csv(folder / "comma.csv", index=False, sep=";")
    X.astype({"amount": "float32"}).to_parquet(folder / "single.parquet")
    as_text(X).to_parquet(folder / "text.parquet")
    write_batches([pl.from_pandas(X)], folder / "book.xlsx")
    names = "plain.csv", "text.tsv", "comma.csv", "single.parquet", "text.parquet", "book.xlsx"
    return [folder / name for name in names]


def labels_of_file(folder, path, **options):
    predict_file(folder / "model.json", path, folder / "out.parquet", **options)
    return pl.read_parquet(folder / "out.parquet")["prediction"].to_list()


@settings(max_examples=4)
@given(st.integers(0, 1000), st.sampled_from(["evidence", "covering"]), st.booleans())
def test_every_form_gets_the_same_labels(tmp_path_factory, seed, learner, from_file):
    dd = pytest.importorskip("dask.dataframe")
    from roughkit.dask import predict

    folder, (X, y) = tmp_path_factory.mktemp("forms"), table_and_labels(seed)
    training = as_text(X).assign(y=y)
    training.to_csv(folder / "training.csv", index=False)
    table = folder / "training.csv" if from_file else training
    rk.analyze(table, "y", model=learner, missing=["-999"], compare=False).save(folder / "result")
    model = rk.load(folder / "result" / "model.json")
    rk.save(model, folder / "model.json")
    expected = model.predict(X).tolist()
    assert np.mean(expected == y) > 0.9
    for frame in frames(X):
        assert model.predict(frame).tolist() == expected
    assert model.predict(as_text(X)[model.feature_names_in_].to_numpy()).tolist() == expected
    for path in files(X, folder):
        assert labels_of_file(folder, path) == expected, path.name
    partitions = dd.from_pandas(as_text(X), npartitions=30)
    assert predict(model, partitions).compute(scheduler="sync").tolist() == expected


def test_a_frame_is_analysed_as_its_file_is(tmp_path):
    X, y = table_and_labels(0)
    frame = as_text(X).assign(y=[y[0] + "\t", *y[1:]], code=np.arange(N_ROWS) % 3, other=X.amount)
    frame.to_csv(tmp_path / "table.csv", index=False)
    options = {"missing": [-999], "nominal": ["code"], "ignore": ["other"], "compare": False}
    ours, theirs = (rk.analyze(one, "y", **options) for one in (frame, tmp_path / "table.csv"))
    assert ours.model.record_.schema == theirs.model.record_.schema
    assert ours.summary.rules == theirs.summary.rules
    assert ours.summary.accuracy == theirs.summary.accuracy


def test_fit_folds_spellings_and_knows_the_markers():
    cells = ["North", "North", "NORTH ", "", "?", "Null", "NA"]
    (column,) = learn_table(pd.DataFrame({"v": cells})).schema.columns
    assert column.categories == ("NA", "North", "Null")


def test_a_category_outranks_a_marker():
    schema = Schema((Column("v", "nominal", categories=("?", "a")),))
    values = encode_table(pd.DataFrame({"v": ["?", "N/A"]}), schema).values
    np.testing.assert_array_equal(values, [[0, np.nan]])


def test_text_that_contradicts_training_is_refused():
    schema = Schema((Column("v", "date", day_first=True),))
    with pytest.raises(rk.InputError, match="'01/11/2021', which can be read in two ways"):
        encode_table(pd.DataFrame({"v": ["01/11/2021", "01/31/2021"]}), schema)


def test_float32_is_its_shortest_decimal():
    bits = np.random.default_rng(0).integers(0, 2**32, 50_000, dtype=np.uint32).view(np.float32)
    short = (
        np.float32(np.arange(-5000, 5000) / 100),
        np.float32(2) ** np.arange(-140, 127, dtype="f"),
    )
    singles = np.concatenate([bits[np.isfinite(bits)], *short, np.float32([np.nan, 1e22, 1e-14])])
    expected = [float(str(one)) for one in singles]
    np.testing.assert_array_equal(learn_table(singles[:, None]).values[0], expected)


@pytest.mark.parametrize("first", [10**17 + 1, -(2**63), 2**63 + 1])
def test_long_integers_stay_apart_as_labels_too(tmp_path, first):
    rows = [f"{first + row % 2},{first + 1 - row % 2}\n" for row in range(60)]
    (tmp_path / "table.csv").write_text("plan,y\n" + "".join(rows))
    summary = rk.analyze(tmp_path / "table.csv", "y", compare=False).summary
    assert summary.accuracy == 1 and set(map(int, summary.classes)) == {first, first + 1}


def test_months_are_dates(tmp_path):
    (tmp_path / "table.csv").write_text("issued,y\nJan-2012,a\nMarch 2013,b\n")
    issued = rk.read_table(tmp_path / "table.csv")["issued"].to_list()
    assert issued == [dt.date(2012, 1, 1), dt.date(2013, 3, 1)]


@pytest.mark.parametrize(
    ("early", "late", "named"),
    [("01/11/2021", "01/31/2021", "day_first=False"), ("1,234", "1,5", "decimal=','")],
)
def test_a_late_cell_cannot_change_how_a_stream_is_read(tmp_path, monkeypatch, early, late, named):
    cells = ["13/01/2021", "14/12/2021"] if "/" in early else ["1.5", "2,000.5"]
    training = pd.DataFrame({"v": cells * 20, "y": ["a", "b"] * 20})
    rk.save(rk.analyze(training, "y", compare=False).model, tmp_path / "model.json")
    (tmp_path / "long.csv").write_text("v,z\n" + f'"{early}",p\n' * 2000 + f'"{late}",p\n')
    monkeypatch.setattr(stream, "BLOCK_BYTES", 4000)
    with pytest.raises(rk.InputError, match=f"row 2002 of the file.*needs {named}"):
        labels_of_file(tmp_path, tmp_path / "long.csv")


def test_the_code_page_is_remembered_and_unicode_still_shows_itself(tmp_path):
    frame = pd.DataFrame({"city": ["Łódź", "Gdańsk"] * 30, "y": ["a", "b"] * 30})
    for encoding in ("cp1250", "utf-8"):
        frame.to_csv(tmp_path / f"{encoding}.csv", index=False, encoding=encoding)
    result = rk.analyze(tmp_path / "cp1250.csv", "y", encoding="cp1250", compare=False)
    result.save(tmp_path / "result")
    for encoding in ("cp1250", "utf-8"):
        assert labels_of_file(tmp_path / "result", tmp_path / f"{encoding}.csv") == list(frame.y)


@pytest.mark.parametrize(
    ("learner", "n_addresses"), [(rk.EvidenceRuleClassifier, 300), (rk.NeighborhoodClassifier, 1)]
)
def test_an_unused_column_is_neither_saved_nor_needed(tmp_path, learner, n_addresses):
    x = np.random.default_rng(0).normal(size=300)
    X = pd.DataFrame(
        {
            "email": [f"{row % n_addresses}@example.org" for row in range(300)],
            "pin": 98765.0,
            "x": x,
        }
    )
    alone = learner().fit(X, x > 0)
    for model in (alone, make_pipeline(rk.NeighborhoodReducer(), learner()).fit(X, x > 0)):
        rk.save(model, tmp_path / "model.json")
        saved = (tmp_path / "model.json").read_text()
        assert "98765" not in saved and "example.org" not in saved
        X[["x"]].to_csv(tmp_path / "new.csv", index=False)
        assert labels_of_file(tmp_path, tmp_path / "new.csv") == model.predict(X).tolist()
    assert (alone.predict_proba(X[["x"]]) == alone.predict_proba(X)).all()


def test_neighbours_with_directions_and_missing_values_do_without_unused_columns():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(600, 3)), columns=["a", "b", "c"])
    y = (X.a + X.b > 0) & (X.c < 1)
    X["c"] = X.c.mask(X.c > 1)
    X.insert(1, "constant", 5.0)
    X.insert(0, "empty", np.nan)
    model = rk.NeighborhoodClassifier().fit(X, y)
    assert model.record_.space.directions and len(model.record_.space.holed) == 2
    np.testing.assert_array_equal(model.predict_proba(X[["c", "b", "a"]]), model.predict_proba(X))


def test_a_model_without_rules_needs_no_column(tmp_path):
    model = rk.EvidenceRuleClassifier().fit(pd.DataFrame({"x": [1] * 9}), list("aab") * 3)
    rk.save(model, tmp_path / "model.json")
    (tmp_path / "new.csv").write_text("other,z\nq,1\nr,2\n")
    assert labels_of_file(tmp_path, tmp_path / "new.csv", explain=True) == ["a", "a"]


def notices(call, *arguments):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        call(*arguments)
    return [str(one.message) for one in caught]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda X: X.assign(share=np.nan), "'share' is empty in about 100%"),
        (lambda X: X.assign(share=X.share / 100), "as if in other units"),
        (lambda X: X.assign(kind=["new", *X.kind[1:]]), "unseen in training, in 1 row: 'new'"),
        (lambda X: X.assign(unused=np.nan, year=X.year + 9), None),
        (lambda X: X.assign(day=X.day + pd.Timedelta(days=9000)), None),
        (lambda X: X.assign(share=np.nan).head(3), None),
    ],
)
def test_a_broken_feed_is_noticed_once_by_each_route(tmp_path, monkeypatch, change, expected):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"share": random.uniform(0, 100, 900), "unused": 1})
    X = X.assign(kind=random.choice(["p", "q"], 900), year=random.integers(2015, 2021, 900))
    X["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 99, 900), "D")
    y = sum([X.share > 50, X.kind == "p", X.year > 2017, X.day > "2020-02-20"]) > 2
    model = rk.EvidenceRuleClassifier().fit(X, y)
    rk.save(model, tmp_path / "model.json")
    change(X).to_csv(tmp_path / "new.csv", index=False)
    monkeypatch.setattr(stream, "BLOCK_BYTES", 4000)
    by_file = notices(labels_of_file, tmp_path, tmp_path / "new.csv")
    for found in (notices(model.predict, change(X)), by_file):
        assert [expected in one for one in found] == [True] if expected else not found


def test_the_rules_and_the_prior_refuse_edits():
    model = rk.EvidenceRuleClassifier().fit(*table_and_labels(0))
    assert model.rules_ == list(model.rules_) != []
    with pytest.raises(TypeError, match="cannot be changed"):
        del model.rules_[0]
    with pytest.raises(ValueError, match="read-only"):
        model.prior_[0] = 5
