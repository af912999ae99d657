import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

import roughkit as rk
from roughkit.analysis import batches
from roughkit.analysis.monitor import counting
from roughkit.io.read import Batch, read_batches
from roughkit.model.decision import Decision
from roughkit.model.matching import Matcher
from roughkit.model.profile import Profile
from roughkit.model.record import Model
from roughkit.table import learn_table
from tests.analysis.tables import loans
from tests.naive import monitor as naive

pytestmark = pytest.mark.filterwarnings("ignore::roughkit.RoughkitWarning")

TRAINING, NEW = loans(2000), loans(1500, seed=1)
COLUMNS = ["income", "housing", "age"]
CHANGES = {
    "shifted": pl.col("income") + 10,
    "emptied": pl.lit(None).alias("income"),
    "partly emptied": pl.when(pl.col("age") > 30).then("housing"),
    "rescaled": pl.col("income") * 1000,
    "respelt": pl.col("housing").replace("rent", "tenant"),
}


def fitted(model, table=TRAINING):
    return model.fit(table[COLUMNS], table["approved"])


@pytest.fixture(scope="module")
def model():
    return fitted(rk.EvidenceRuleClassifier(max_rules=3))


def column(result, name):
    return next(one for one in result.summary.columns if one.name == name)


def test_like_rows_are_stable_and_the_training_rows_have_no_index(model):
    result, own = rk.monitor(model, NEW), rk.monitor(model, TRAINING).summary
    assert (result.status, result.drifted) == ("stable", [])
    assert result.to_text().count("No drift") == 1
    assert {one.psi for one in [*own.columns, own.score]} == {0}
    assert all(one.training == pytest.approx(one.new) for one in [*own.fired, own.mean_score])


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_changed_column_is_named_and_no_other(model, change):
    result = rk.monitor(model, NEW.with_columns(change, applied=None))
    assert (result.status, result.drifted) == ("drifted", [change.meta.output_name()])


def test_the_figures_are_those_of_the_rows(model):
    new = NEW.with_columns(CHANGES["shifted"], CHANGES["respelt"])
    result = rk.monitor(model, new)
    summary, income, housing = result.summary, column(result, "income"), column(result, "housing")
    inside = new["income"].is_between(TRAINING["income"].min(), TRAINING["income"].max())
    assert income.out_of_range.new == (~inside).sum() / len(new) > 0
    assert income.missing.training == TRAINING["income"].is_null().mean()
    assert housing.unseen.new == (new["housing"] == "tenant").mean()
    assert housing.unseen_values == ["tenant"] and "such as tenant, in" in result.to_text()
    shares = zip(*((one.training, one.new) for one in summary.score.bands), strict=True)
    assert summary.score.psi == pytest.approx(naive.psi(*shares))
    reasons = [[one.rule for one in row.reasons] for row in model.explain(new[COLUMNS])]
    fired = [np.mean([rule in own for own in reasons]) for rule in model.rules_]
    assert [one.new for one in summary.fired] == pytest.approx(fired)
    risks = model.predict_proba(new[COLUMNS])[:, model.classes_.tolist().index(summary.positive)]
    assert summary.mean_score.new == pytest.approx(risks.mean())
    auc = roc_auc_score(new["approved"] == summary.positive, risks)
    assert summary.scores.auc == pytest.approx(auc)
    assert rk.monitor(model, new.drop("approved")).summary.scores is None


@pytest.mark.parametrize(
    ("n_classes", "decision"),
    [
        (2, Decision("", max_error=0.1, positive=0, cutoff=0.1)),
        (2, Decision("", costs=np.array([[0, 1, 0.2], [2, 0, 0.2]]))),
        (3, Decision("", max_error=0.1)),
    ],
)
def test_the_shares_labelled_and_deferred_follow_the_decision(n_classes, decision):
    noise = np.random.default_rng(0).normal(0, 10, len(TRAINING))
    y = np.digitize(TRAINING["income"].fill_null(0) + noise, [45, 60][: n_classes - 1])
    rules = rk.EvidenceRuleClassifier().fit(TRAINING[COLUMNS], y).record_
    surest = Model.of([rules]).probabilities(TRAINING).max()
    model = Model.of([rules, replace(decision, threshold=0.999 * surest)])
    summary = rk.monitor(model, NEW).summary
    for side, rows in {"training": TRAINING, "new": NEW}.items():
        labels, _, deferred = model.decide(rows)
        assert 0 < getattr(summary.deferred, side) == deferred.mean() < 1
        shares = np.bincount(labels) / len(rows)
        assert [getattr(one, side) for one in summary.labels] == shares.tolist()


def test_bands_are_named_by_their_ends_and_a_common_value_has_its_own():
    X = np.append(np.zeros(30), np.arange(1, 31))[:, None]
    (own,) = rk.monitor(rk.EvidenceRuleClassifier().fit(X, X[:, 0] > 0), X + 1).summary.columns
    assert [(one.name, round(60 * one.training), round(60 * one.new)) for one in own.bands] == [
        ("0", 30, 0),
        (">0 to <11", 10, 39),
        ("11 to 30", 20, 20),
        ("above 30", 0, 1),
    ]


@pytest.mark.parametrize("n_rows", [1, 20, 80])
def test_a_batch_too_small_to_tell_says_so(model, n_rows):
    result = rk.monitor(model, NEW.head(n_rows))
    assert (result.status, result.drifted) == ("too few rows", [])
    assert "Too few rows to tell" in result.to_text() and "Too few rows" in result.to_html()
    emptied = rk.monitor(model, NEW.head(n_rows).with_columns(CHANGES["emptied"]))
    assert emptied.drifted == ["income"] * (n_rows == 80)


def test_a_long_tail_of_categories_is_no_drift_until_it_is_respelt():
    codes = np.random.default_rng(0).zipf(1.3, 4000)
    table = pl.DataFrame({"shop": [f"s{code}" for code in codes]})
    model = rk.EvidenceRuleClassifier().fit(table[:2000], codes[:2000] == 1)
    result = rk.monitor(model, table[2000:])
    assert result.status == "stable" and column(result, "shop").unseen.new > 0.1
    assert rk.monitor(model, table[2000:].select(pl.col("shop") + "x")).drifted == ["shop"]


def test_a_rare_value_that_is_rescaled_is_named():
    flags = (np.arange(2000) % 100 == 0)[:, None] * 1.0
    model = rk.EvidenceRuleClassifier().fit(flags, flags[:, 0] > 0)
    assert rk.monitor(model, 100 * flags).drifted == ["x0"]
    assert rk.monitor(model, 0 * flags[:300]).status == "stable"


def test_periods_show_when_a_column_moved(model):
    is_late = pl.col("applied").dt.year() == 2024
    new = loans(6000, seed=2).with_columns(income=pl.col("income") + 15 * is_late)
    summary = rk.monitor(model, new, by="applied").summary
    names = [f"{year} Q{quarter}" for year in (2023, 2024) for quarter in range(1, 5)]
    assert [one.value for one in summary.periods] == names
    assert [one.drifted for one in summary.periods] == [[]] * 4 + [["income"]] * 4
    sizes = [(one.value, one.rows) for one in summary.periods]
    assert [(one.value, one.scored_rows) for one in summary.scores.by] == sizes


@pytest.mark.parametrize("by", ["applied", "housing", "age"])
def test_a_file_in_batches_gives_what_its_frame_does(model, by, tmp_path, monkeypatch):
    def in_small_batches(*arguments, **options):
        for whole in read_batches(*arguments, **options):
            for first in range(0, len(whole.cells), 400):
                yield Batch(whole.cells[first:][:400], whole.typed[first:][:400], whole.info)

    monkeypatch.setattr(batches, "read_batches", in_small_batches)
    monkeypatch.setattr(counting, "MOST_SCORED", 500)
    new = NEW.sort(by).with_columns(pl.when(pl.col("age") > 25).then("approved"))
    new.write_csv(tmp_path / "new.csv")
    rk.save(model, tmp_path / "model.json")
    results = (
        rk.monitor(tmp_path / "model.json", tmp_path / "new.csv", by=by),
        rk.monitor(model, new, by=by),
    )
    streamed, whole = (
        json.loads(one.to_json(), parse_float=lambda text: round(float(text), 9)) for one in results
    )
    assert streamed | {"source": "a frame"} == whole
    assert (whole["scores"]["scored_rows"], whole["scores"]["rows"]) == (
        500,
        new["approved"].count(),
    )
    assert "sample of 500" in whole["notes"][0]


@pytest.mark.parametrize(
    "steps",
    [
        [rk.ThreeWayDiscretizer(encode="onehot"), rk.EvidenceRuleClassifier()],
        [rk.ThreeWayDiscretizer(encode="interval"), rk.EvidenceRuleClassifier()],
        [rk.CoveringRuleClassifier()],
    ],
    ids=["one-hot", "intervals", "votes"],
)
def test_other_rule_models_name_the_column_of_the_table(steps):
    model = make_pipeline(*steps).fit(TRAINING[:600][COLUMNS], TRAINING[:600]["approved"])
    assert rk.monitor(model, NEW).status == "stable"
    result = rk.monitor(model, NEW.with_columns(pl.col("income") + 20), by="housing")
    assert result.drifted == ["income"]
    assert "income" in result.to_text() and "income" in result.to_html()


def test_a_model_without_rules_has_nothing_to_drift():
    model = rk.EvidenceRuleClassifier().fit(np.zeros((200, 2)), np.arange(200) % 2)
    result = rk.monitor(model, np.ones((300, 2)))
    assert (result.status, result.summary.columns) == ("stable", [])
    assert "No drift" in result.to_html()


def test_what_cannot_be_monitored_is_refused_by_its_cause(model):
    old = Path(__file__).parent.parent / "model/models/v1/EvidenceRuleClassifier.model.json"
    many = loans(10_001)
    for cause, (subject, table, options) in {
        "format 1.*Fit it again": (old, NEW, {}),
        "neighbour model": (fitted(rk.FuzzyRoughClassifier(), NEW[:40]), NEW, {}),
        "only transforms": (fitted(rk.ThreeWayDiscretizer()), NEW, {}),
        "income": (model, NEW.drop("income"), {}),
        "target.*outcome": (model, NEW, {"target": "outcome"}),
        "by.*month": (model, NEW, {"by": "month"}),
        "more than 10,000": (model, many, {"by": "applicant"}),
        "max_psi": (model, NEW, {"max_psi": 0}),
        "already in memory": (model, NEW, {"sheet": 1}),
    }.items():
        with pytest.raises(rk.InputError, match=cause):
            rk.monitor(subject, table, **options)


@pytest.mark.parametrize("n_rows", [12, 45, 400])
def test_the_model_holds_no_value_of_a_row_and_no_unused_column(n_rows):
    X = pl.DataFrame(
        np.random.default_rng(0).normal(size=(n_rows, 2)), ["used", "unused"], orient="row"
    )
    X = X.with_columns(used=pl.col("used") + 9 * pl.col("used").sign(), unused=7.25)
    (stored,) = rk.EvidenceRuleClassifier().fit(X, X["used"] > 0).record_.profile.columns
    assert stored.name == "used" and not np.isin(stored.edges[1:-1], X["used"]).any()
    assert stored.counts[1:-2].min() >= min(n_rows, 16)


@given(
    st.lists(st.sampled_from([0, 0, 0, 1, 2.5, np.nan]) | st.floats(-1e6, 1e6), min_size=1),
    st.integers(1, 30),
    st.data(),
)
def test_counts_equal_a_plain_loop_and_add_up_over_parts(cells, n_copies, data):
    table = learn_table(np.array(cells * n_copies, float)[:, None])
    matcher, values = Matcher([[rk.Condition("x0", ">", 0.0)]], table.schema), table.values
    shares = np.tile([0.25, 0.75], (table.n_rows, 1))
    whole, cut = Profile.of(matcher, values, shares), data.draw(st.integers(0, table.n_rows))
    first, second = (
        Profile.of(matcher, values[:, rows].copy(), shares[rows], whole)
        for rows in (slice(cut), slice(cut, None))
    )
    for profile in (whole, first + second):
        (stored,) = profile.columns
        assert stored.counts.tolist() == naive.histogram(values[0], stored.edges)
        assert stored.counts[0] == stored.counts[-2] == 0 and (np.diff(stored.edges) > 0).all()
        assert profile.fired.tolist() == [(values > 0).sum()]
        assert (profile.levels.tolist(), profile.scores.tolist()) == ([110], [table.n_rows])


def test_the_page_keeps_text_as_text_and_runs_no_script():
    name, value = "<script>a</script>", "<img src=x>\x1b"
    table = TRAINING.select(pl.col("housing").alias(name), "income", "approved")
    model = rk.EvidenceRuleClassifier().fit(table.drop("approved"), table["approved"])
    result = rk.monitor(model, table.with_columns(pl.col(name).replace("own", value)), by=name)
    page = result.to_html()
    assert "&lt;img src=x&gt;" in page and "&lt;script&gt;" in page
    assert not any(part in page for part in ("<script", "<img", "http:", "https:", "\x1b"))
    assert "\x1b" not in result.to_text()


def test_halves_of_the_risk_tables_agree_until_a_column_changes(data_folder):
    for path in sorted((data_folder / "risk").glob("*.csv.gz")):
        table = rk.read_table(path).sample(fraction=1, shuffle=True, seed=0)
        half, other = table[::2], table[1::2]
        model = rk.EvidenceRuleClassifier(max_rules=8).fit(half.drop("class"), half["class"])
        result = rk.monitor(model, other)
        assert (result.status, result.drifted) == ("stable", []), path.name
        for name in (one.name for one in result.summary.columns[:3]):
            own = pl.col(name)
            is_number = table[name].dtype.is_numeric()
            changes = (
                [own + own.std(), own * 100] if is_number else [own.cast(pl.String) + " (new)"]
            )
            for change in [*changes, pl.lit(None).alias(name)]:
                changed = other.drop("class").with_columns(change)
                assert rk.monitor(model, changed).drifted == [name], (path.name, str(change))
