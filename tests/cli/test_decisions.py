import numpy as np
import polars as pl
import pytest
from sklearn.pipeline import make_pipeline

import roughkit
from tests.analysis.tables import loans
from tests.cli.test_predict import table_of

ANALYZE = "analyze loans.csv --no-compare --reducer none"


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--costs 5:1", {"costs": (5, 1)}),
        ("--costs 5:1:0.3 --positive no", {"costs": (5, 1, 0.3), "pos_label": "no"}),
        ("--min-sensitivity 0.9 --max-error 0.1", {"min_sensitivity": 0.9, "max_error": 0.1}),
        ("--flag-share 0.2", {"flag_share": 0.2}),
        ("--threshold 0.05", {"threshold": 0.05}),
    ],
)
def test_the_command_decides_as_the_estimator_and_prints_how(command, flags, options):
    text = command(f"{ANALYZE} {flags} --out made").out
    saved, new = roughkit.load("made/model.json"), loans(50, 1)
    X, y = loans().drop("applicant", "approved"), loans()["approved"]
    model = roughkit.ThreeWayClassifier(**options).fit(X, y)
    assert saved.legend() == model.legend() and saved.describe() in text
    written = table_of(command("predict made/model.json new.csv"))
    assert written["prediction"].to_list() == model.predict(new).tolist()
    assert ("deferred" in written.columns) == ("max-error" in flags or "0.3" in flags)


@pytest.mark.parametrize("label", ["yes", "no"])
def test_naming_the_positive_class_changes_no_label(command, label):
    assert f"The score for {label} " in command(f"{ANALYZE} --positive {label} --out made").out
    plain = roughkit.analyze("loans.csv", compare=False, reducer="none").model
    written, new = table_of(command("predict made/model.json new.csv")), loans(50, 1)
    assert written.columns[-3:] == ["prediction", "confidence", f"probability_{label}"]
    assert written["prediction"].to_list() == plain.predict(new).tolist()
    assert written[:, -1].to_numpy() == pytest.approx(
        plain.predict_proba(new)[:, int(label == "yes")]
    )


def test_a_class_that_is_a_number_is_named_by_its_text(command):
    loans().with_columns((pl.col("approved") == "yes").cast(int)).write_csv("loans.csv")
    assert "The score for 0 " in command(f"{ANALYZE} --positive 0").out


@pytest.mark.parametrize("flags", ["--class-weight balanced", "--model covering"])
def test_what_is_no_true_probability_is_named_a_score(command, flags):
    command(f"rules loans.csv {flags} --out made.json")
    assert table_of(command("predict made.json new.csv")).columns[-1].startswith("score_")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--positive yse", "--positive: There is no class 'yse'. Did you mean 'yes'?"),
        ("--threshold 0.2 --costs 5:1", "--costs and --threshold each set the cut-off"),
        ("--costs 5:-1", "no cost can be negative"),
        ("--costs five", "MISS:FALSE_ALARM[:REVIEW]"),
        ("--min-sensitivity 0.99", "takes at least 230 rows of"),
        ("--flag-share 10", "--flag-share must be"),
        ("--costs 5:1 --class-weight balanced", "favoured twice"),
    ],
)
def test_a_decision_that_cannot_be_made_gets_one_line(command, flags, message):
    status, out, err = command(f"{ANALYZE} {flags}")
    assert (status, out, err.count("\n")) == (2, "", 1) and message in err


def risks(n_classes):
    random = np.random.default_rng(0)
    X = pl.DataFrame(random.integers(0, 4, (2000, 3)), list("abc"), orient="row")
    score = X.sum_horizontal().to_numpy() + random.logistic(size=2000)
    X = X.with_columns(X["a"].scatter(np.flatnonzero(score > 6)[::2], None))
    return X, np.array(list("xyz"))[np.digitize(score, [5.5, 3][: n_classes - 1][::-1])]


@pytest.mark.parametrize(("n_classes", "positive"), [(2, "x"), (2, "y"), (3, "z")])
def test_reasons_are_the_greatest_contributions(command, n_classes, positive):
    X, y = risks(n_classes)
    model = roughkit.ThreeWayClassifier(threshold=0.3, pos_label=positive).fit(X, y)
    roughkit.save(model, "made.json")
    X.write_csv("rows.csv")
    written = table_of(command("predict made.json rows.csv --reasons 2"))
    parts = model.estimator_.contributions(X)
    if n_classes == 2:
        parts *= 1 if positive == "y" else -1
    else:
        parts = parts[np.arange(len(X)), :, model.classes_.searchsorted(model.predict(X))]
    for row, own in zip(written.iter_rows(named=True), parts.round(5), strict=True):
        names = [X.columns[at] for at in np.argsort(-own, kind="stable") if own[at] > 0]
        texts = [f"{n} is missing" if row[n] is None else f"{n} = {row[n]}" for n in names]
        assert [row["reason_1"], row["reason_2"]] == [*texts, None, None][:2]


def test_reasons_after_a_discretizer(command):
    X, y = risks(2)
    X.write_csv("rows.csv")
    for encode, example in [("interval", r"^[abc] (= \d|is missing)$"), ("onehot", " = [01]$")]:
        steps = roughkit.ThreeWayDiscretizer(encode=encode), roughkit.EvidenceRuleClassifier()
        roughkit.save(make_pipeline(*steps).fit(X, y), "made.json")
        reasons = table_of(command("predict made.json rows.csv --reasons 1"))["reason_1"]
        assert reasons.null_count() < len(X) and reasons.str.contains(example).all()


def test_rules_that_vote_have_no_reasons(command):
    command("rules loans.csv --model covering --out made.json")
    status, out, err = command("predict made.json new.csv --reasons 2")
    assert (status, out) == (2, "") and "--reasons needs evidence rules" in err


@pytest.mark.parametrize(("label", "way"), [("yes", 1), ("no", -1)])
def test_a_direction_is_of_the_positive_class(command, label, way):
    command(f"{ANALYZE} --positive {label} --increasing income --out made")
    assert roughkit.load("made/model.json").estimator_.monotonic_cst == {"income": way}
