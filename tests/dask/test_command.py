import json
import socket
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import roughkit
from roughkit.analysis import cluster
from roughkit.cli.process import run
from roughkit.dask import client as connection
from roughkit.dask import folder
from tests.dask.tables import assert_figures_of_all_rows, loans, parts_of

pytestmark = pytest.mark.filterwarnings("ignore::roughkit.RoughkitWarning")

SAMPLED = {"model_param": {"max_samples": 1000}, "compare": False}


def write(frame, name="loans"):
    Path(name).mkdir()
    for at, part in enumerate(parts_of(frame)):
        part.to_parquet(f"{name}/part{at + 7}.parquet", index=False)
    return name


@pytest.fixture
def address(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(folder, "PIECE_CELLS", 1)
    write(loans())
    return client.scheduler.address


@pytest.fixture
def command(address, capsys):
    def call(line):
        capsys.readouterr()
        return run(line.replace("CLUSTER", f"--scheduler {address}").split()), *capsys.readouterr()

    return call


def test_analyze_counts_all_rows_and_says_what_it_sampled(command):
    line = "analyze loans CLUSTER --model-param max_samples=1000 --max-error 0.1 --json --out out"
    status, out, err = command(line)
    assert status == 0, err
    result = json.loads(out)
    assert (result["rows"], result["scored_rows"]) == (6000, 1000)
    assert sorted(result["kept"]) == ["branch", "income"] and result["accuracy"] > 0.9
    assert result["baseline"] == pytest.approx((loans().status == "bad").mean(), abs=0.001)
    assert "sample of 1,000 of the 6,000 rows" in result["notes"][0]
    assert "sample of 1,000 of the 6,000 rows" in Path("out/report.html").read_text("utf-8")
    assert_figures_of_all_rows(roughkit.load("out/model.json").rules_, loans())


def test_spellings_holes_and_row_numbers_are_read_as_on_one_machine(address):
    clean = loans()
    frame = clean.assign(seq=np.arange(6000))
    frame.loc[::7, ["status", "branch"]] = clean[["status", "branch"]][::7].map(str.upper)
    frame.loc[5988:, "branch"] = "x"
    frame.loc[:1099, "status"] = "?"
    summary = roughkit.analyze(
        write(frame, "untidy"), "status", scheduler=address, **SAMPLED
    ).summary
    assert (summary.rows, summary.unlabelled) == (4900, 1100)
    assert summary.classes == ["bad", "fraud", "good"]
    assert summary.ignored_because == {"seq": "row number"}
    assert_figures_of_all_rows(summary.rules, clean[1100:])


@pytest.mark.parametrize("copies", [1, 3])
def test_neither_search_nor_weights_see_the_holdout(address, monkeypatch, copies):
    frame = pd.concat([loans(6000 // copies)] * copies)
    seen, real = [], cluster.weigh

    def weigh(model, partitions):
        numbers = partitions.map("", lambda rows: rows.numbers)
        seen.append(np.concatenate([own for own in numbers if own is not None]))
        return real(model, partitions)

    monkeypatch.setattr(cluster, "weigh", weigh)
    analysis = roughkit.analyze(write(frame, "new"), scheduler=address, **SAMPLED)
    scored, final = (frame.noise.to_numpy()[numbers - 1] for numbers in seen)
    n_unseen = np.count_nonzero(~np.isin(final, scored))
    assert len(final) == 6000 and n_unseen == 6000 - len(scored) >= analysis.summary.scored_rows
    assert analysis.model.n_searched_ + analysis.summary.scored_rows == 2000


def test_a_model_that_remembers_rows_scores_as_chance_on_noise(address):
    frame = loans(2000).assign(status=np.random.default_rng(0).integers(0, 2, 2000))
    options = {"model": "covering", "reducer": "none", "compare": False, "scheduler": address}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cluster, "_SEARCHED_CELLS", 0)
        summary = roughkit.analyze(write(pd.concat([frame] * 3), "noise"), **options).summary
    assert summary.rows == 6000 and summary.notes and summary.verdict == "no better"


def test_a_table_that_fits_in_the_sample_is_analysed_as_on_one_machine(command):
    results = [command(f"analyze loans --no-compare {more}") for more in ("", "CLUSTER")]
    assert results[0] == results[1] and results[0][0] == 0


def test_predict_writes_what_one_machine_writes(command):
    frame = loans()[:5000]
    roughkit.save(roughkit.EvidenceRuleClassifier().fit(frame.iloc[:, :3], frame.status), "model")
    loans().to_parquet("hive", partition_cols=["branch"])
    for table in ("loans", "hive"):
        here, there = (command(f"predict model {table} --explain {on}") for on in ("", "CLUSTER"))
        assert here == there and here[1].count("\n") == 6001 and "in 12 rows: 'x'" in here[2]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("analyze loans CLUSTER --group branch", "cannot honour --group"),
        ("analyze loans CLUSTER --time income", "cannot honour --time"),
        ("analyze loans CLUSTER --skip 0", "cannot honour --skip"),
        ("analyze loans CLUSTER --target state", "Did you mean 'status'"),
        ("analyze loans CLUSTER --target noise", "measurement"),
        ("analyze demo:iris CLUSTER", "needs a folder of Parquet files"),
        ("analyze loans --scheduler=", "must be an address"),
    ],
)
def test_mistakes_get_one_line(command, line, message):
    status, out, err = command(line)
    assert (status, out, err.count("\n")) == (2, "", 1) and message in err


def test_files_that_differ_are_refused(command):
    loans().assign(income="text").to_parquet("loans/part99.parquet")
    assert "differ in their columns or types" in command("analyze loans CLUSTER")[2]


def test_an_unreachable_scheduler_gets_one_line(command, monkeypatch):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        status, _, err = command(f"analyze loans --scheduler 127.0.0.1:{closed.getsockname()[1]}")
    assert (status, err.count("\n")) == (2, 1) and "Cannot reach a Dask scheduler" in err


def test_without_the_extra_the_command_says_what_to_install(command, monkeypatch):
    for name in list(sys.modules):
        if name.startswith(("roughkit.dask", "roughkit.analysis.cluster")):
            monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "distributed", None)
    status, _, err = command("analyze loans CLUSTER")
    assert (status, err.count("\n")) == (2, 1) and "pip install 'roughkit[dask]'" in err


def test_monitor_counts_on_the_workers_against_all_training_rows(command, address):
    roughkit.analyze("loans", scheduler=address, **SAMPLED).save("out")
    status, out, err = command("monitor out/model.json loans CLUSTER --json --by branch")
    assert status == 0, err
    result = json.loads(out)
    assert result["rows"] == result["training_rows"] == 6000
    assert {one["psi"] for one in [*result["columns"], result["score"]]} == {0}
    assert all(one["training"] == one["new"] for one in result["fired"])
    here = command("monitor out/model.json loans --json --by branch")[1]
    rounded = {"parse_float": lambda text: round(float(text), 9)}
    assert json.loads(out, **rounded) == json.loads(here, **rounded)
