import io

import polars as pl
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import auc

import roughkit
from roughkit import plots
from tests.analysis.tables import loans, noise

NOT_MATHEMATICS = r"$\frac{a$ b"


@pytest.fixture(scope="module")
def summary():
    table = loans().rename({"income": NOT_MATHEMATICS})
    table = table.with_columns(table["approved"].replace("yes", NOT_MATHEMATICS))
    return roughkit.analyze(table, max_error=0.1).summary


def drawn(plot, summary):
    ax = Figure().add_subplot()
    assert plot(summary, ax) is ax
    ax.figure.savefig(io.BytesIO(), format="svg")
    return ax


def test_columns(summary):
    ax = drawn(plots.plot_columns, summary)
    names = [label.get_text() for label in ax.get_yticklabels()]
    assert names[: len(summary.kept)] == summary.kept and NOT_MATHEMATICS in names
    assert ax.patches[0].get_width() == summary.kept_columns[0].score


def test_confusion(summary):
    texts = [int(text.get_text()) for text in drawn(plots.plot_confusion, summary).texts]
    assert texts == [cell for row in summary.confusion for cell in row]


def test_accuracy(summary):
    points = [line.get_xdata()[0] for line in drawn(plots.plot_accuracy, summary).lines]
    others = [other.accuracy for other in summary.comparisons]
    assert points == [summary.accuracy, *others, summary.baseline]


def test_deferral(summary):
    curve = drawn(plots.plot_deferral, summary).lines[0].get_xydata()
    assert list(map(tuple, curve)) == summary.curve


@pytest.mark.parametrize("plot", [plots.plot_roc, plots.plot_gain])
def test_a_curve_of_cutoffs_marks_the_one_chosen(summary, plot):
    curve, _, mark = drawn(plot, summary).lines
    chosen = 1 - summary.specificity if plot is plots.plot_roc else summary.flagged
    assert mark.get_xydata().tolist() == [[chosen, summary.sensitivity]]
    if plot is plots.plot_roc:
        assert auc(*curve.get_data()) == pytest.approx(summary.auc, abs=0.005)
    assert curve.get_xydata()[[0, -1]].tolist() == [[0, 0], [1, 1]]


def test_calibration(summary):
    points = drawn(plots.plot_calibration, summary).lines[0].get_xydata().tolist()
    assert points == [[band.predicted, band.observed] for band in summary.bands]


def test_many_classes_keep_their_long_names_apart_and_have_no_roc_curve():
    table = noise(60, 2, 3).with_columns(label="a long name " * 4 + pl.col("label"))
    summary = roughkit.analyze(table, compare=False).summary
    assert (
        len({one.get_text() for one in drawn(plots.plot_confusion, summary).get_yticklabels()}) == 3
    )
    with pytest.raises(roughkit.InputError, match="two classes"):
        plots.plot_roc(summary)
