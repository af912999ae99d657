"""What `monitor` finds between halves of the risk tables: python -m benchmarks.drift."""

import argparse
import warnings
from collections import Counter

import polars as pl

import roughkit
from benchmarks.tables import data_folder

SMALL_BATCHES = (30, 100, 300)


def changes(column):
    """Return, by name, the ways to spoil a column."""
    own, emptied = pl.col(column.name), {"emptied": pl.lit(None).alias(column.name)}
    if column.dtype.is_numeric():
        return emptied | {"shifted by its deviation": own + own.std(), "times 100": own * 100}
    return emptied | {"respelt": own.cast(pl.String) + " (new)"}


def trials(table, seed):
    """Yield the name of each trial, and whether exactly the changed column was named."""
    table = table.sample(fraction=1, shuffle=True, seed=seed)
    half, other = table[::2], table[1::2].drop("class")
    model = roughkit.EvidenceRuleClassifier().fit(half.drop("class"), half["class"])
    result = roughkit.monitor(model, other)
    yield "the other half: stable", result.status == "stable"
    for n_rows in SMALL_BATCHES:
        status = roughkit.monitor(model, other.head(n_rows)).status
        yield f"{n_rows} of its rows: no drift", status != "drifted"
    for name in (one.name for one in result.summary.columns) if seed == 0 else ():
        for title, change in changes(other[name]).items():
            drifted = roughkit.monitor(model, other.with_columns(change)).drifted
            yield f"a used column {title}: it alone is named", drifted == [name]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5, help="the splits of each table")
    seeds, right, tried = range(parser.parse_args().seeds), Counter(), Counter()
    warnings.simplefilter("ignore", roughkit.RoughkitWarning)
    for path in sorted((data_folder() / "risk").glob("*.csv.gz")):
        table = roughkit.read_table(path)
        for name, is_right in (one for seed in seeds for one in trials(table, seed)):
            tried[name] += 1
            right[name] += is_right
    print("| Trial | Right |\n|---|--:|")
    for name, n_tried in tried.items():
        print(f"| {name.capitalize()} | {right[name]} of {n_tried} |")


if __name__ == "__main__":
    main()
