"""The verdict of `analyze` on tables of real risks and of noise: python -m benchmarks.verdict."""

import argparse
import json
import warnings
from collections import Counter

import numpy as np
import pandas as pd

import roughkit
from benchmarks.accuracy import as_markdown
from benchmarks.tables import data_folder

NOISE = {
    "200 × 10, equal classes": (200, 10, [0.5, 0.5]),
    "1,000 × 10, a class of 5%": (1000, 10, [0.95, 0.05]),
    "60 × 200, equal classes": (60, 200, [0.5, 0.5]),
    "200 × 10, five classes": (200, 10, [0.2] * 5),
}
"""Rows, columns, and each class's share."""


def on_risks():
    folder, rows = data_folder() / "risk", {}
    for name in json.loads((folder / "manifest.json").read_text(encoding="utf-8")):
        summary = roughkit.analyze(folder / f"{name}.csv.gz", "class", compare=False).summary
        rows[name] = {
            "verdict": summary.verdict,
            "AUC": summary.auc,
            "Brier score, as a share of the base rate's": summary.brier / summary.baseline_brier,
        }
    return pd.DataFrame(rows).T


def noise_verdict(seed, n_rows, n_columns, shares):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(n_rows, n_columns))).add_prefix("x")
    labels = random.permutation(
        np.repeat(range(len(shares)), np.rint(np.multiply(shares, n_rows)).astype(int))
    )
    return roughkit.analyze(X, labels, compare=False).summary.verdict


def on_noise(n_seeds):
    rows = {}
    for name, shape in NOISE.items():
        found = Counter(noise_verdict(seed, *shape) for seed in range(n_seeds))
        rows[name] = {one: str(found[one]) for one in ("no better", "better than chance", "better")}
    return pd.DataFrame(rows).T


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["risks", "noise"], help="risks, noise or both")
    parser.add_argument("--seeds", type=int, default=100, help="noise tables of each shape")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if "risks" in options.parts:
        print(f"## Risk tables\n\n{as_markdown(on_risks())}\n", flush=True)
    if "noise" in options.parts:
        print(f"## Noise, {options.seeds} seeds\n\n{as_markdown(on_noise(options.seeds))}\n")


if __name__ == "__main__":
    main()
