"""The exported query in DuckDB, beside the query that release 0.1.0 writes for the same rules."""

import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import roughkit
from benchmarks.tables import load_table
from benchmarks.timing import Job

MILLION = 1_000_000
BY_RELEASE = """
import sys, pandas, roughkit
X = pandas.read_parquet("table.parquet")
model = getattr(roughkit, sys.argv[1])().fit(X.drop(columns="class"), X["class"])
roughkit.save(model, "model.json")
open("query.sql", "w", encoding="utf-8").write(roughkit.to_sql(model))
"""


@cache
def released(name, learner):
    """Return the model that the source folder in ROUGHKIT_RELEASE fits, and its query."""
    if not os.environ.get("ROUGHKIT_RELEASE"):
        raise FileNotFoundError("set ROUGHKIT_RELEASE to the src folder of release 0.1.0")
    X, y = load_table(name)
    with tempfile.TemporaryDirectory() as folder:
        X.assign(**{"class": y}).to_parquet(Path(folder, "table.parquet"))
        source = {"PYTHONPATH": os.path.abspath(os.environ["ROUGHKIT_RELEASE"])}
        line = [sys.executable, "-c", BY_RELEASE, learner]
        subprocess.run(line, cwd=folder, env=os.environ | source, check=True)
        query = Path(folder, "query.sql").read_text(encoding="utf-8")
        return roughkit.load(Path(folder, "model.json")), query


def scoring(name, query):
    """Return a call that stores the query's result for a million rows."""
    import duckdb

    connection = duckdb.connect(config={"threads": os.environ.get("OMP_NUM_THREADS", "2")})
    connection.register("rows", load_table(name)[0].sample(MILLION, replace=True, random_state=0))
    connection.execute("CREATE TABLE data AS SELECT * FROM rows")
    connection.unregister("rows")
    statement = f"CREATE OR REPLACE TABLE scored AS {query}"
    return lambda: connection.execute(statement)


def job(name, learner):
    def ours():
        if os.environ.get("ROUGHKIT_RELEASE"):
            model = released(name, learner)[0]
        else:
            model = getattr(roughkit, learner)().fit(*load_table(name))
        return scoring(name, roughkit.to_sql(model, dialect="duckdb"))

    peers = {"release 0.1.0": lambda: scoring(name, released(name, learner)[1])}
    return Job(f"a million rows of {name} in DuckDB, {learner}", ours, peers)


def jobs():
    for name in "credit-a", "adult", "satimage":
        yield job(name, "EvidenceRuleClassifier")
    yield job("adult", "ThreeWayClassifier")
