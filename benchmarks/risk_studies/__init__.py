"""Studies on the noisy tables of two classes: python -m benchmarks.risk_studies.STUDY."""

import json
import warnings

import pandas as pd
from sklearn.model_selection import StratifiedKFold

from benchmarks.accuracy import as_markdown
from benchmarks.tables import data_folder


def risk_folds(name, entry):
    """Yield five of (X_train, y_train, X_test, y_test), with True for the positive class."""
    X = pd.read_csv(
        data_folder() / "risk" / f"{name}.csv.gz",
        dtype=dict.fromkeys([*entry["nominal"], "class"], str),
        keep_default_na=False,
        na_values=[""],
    )
    labels = X.pop("class").to_numpy(dtype=str)
    y = labels == entry["positive"]
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, labels):
        yield X.iloc[train], y[train], X.iloc[test], y[test]


def report(score):
    """Print `score`'s figures for each table, and their means. Every third table is held out."""
    warnings.simplefilter("ignore")
    manifest = json.loads((data_folder() / "risk" / "manifest.json").read_text(encoding="utf-8"))
    rows = {
        name: pd.DataFrame([score(*fold) for fold in risk_folds(name, manifest[name])]).mean()
        for name in sorted(manifest)
    }
    table = pd.DataFrame(rows).T
    means = pd.DataFrame({"**mean**": table.mean(), "held out": table[2::3].mean()}).T
    print(as_markdown(pd.concat([table, means])))
