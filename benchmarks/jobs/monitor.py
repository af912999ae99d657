"""Monitoring a million rows, beside reading them and nothing else."""

from functools import cache, partial

import polars as pl

import roughkit
from benchmarks.inputs import HUGE, LONG, table
from benchmarks.jobs.command import path, table_file
from benchmarks.timing import Job


@cache
def new_rows(has_labels):
    if has_labels:
        return table_file(HUGE)
    pl.from_pandas(table(HUGE)[0]).write_csv(path("unlabelled.csv"))
    return path("unlabelled.csv")


def monitoring(has_labels):
    model = roughkit.EvidenceRuleClassifier().fit(*table(LONG))
    return partial(roughkit.monitor, model, new_rows(has_labels), "label" if has_labels else None)


def reading(has_labels):
    return partial(roughkit.read_table, new_rows(has_labels))


def jobs():
    for name, has_labels in {"": False, ", with labels": True}.items():
        peers = {"read_table alone": partial(reading, has_labels)}
        yield Job(f"monitor {HUGE}{name}", partial(monitoring, has_labels), peers, ratio=1 / 1.5)
