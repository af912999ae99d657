import polars as pl

from tests.analysis.tables import loans


def test_drift_is_an_exit_status_only_when_asked(command, folder):
    loans(900, seed=1).write_csv("like.csv")
    loans(900, seed=1).with_columns(pl.col("income") * 12).drop("approved").write_csv("moved.csv")
    like = command("monitor result/model.json like.csv --fail-on-drift --json --by applied").json
    assert like["drifted"] == [] and like["scores"]["rows"] == 900 and len(like["periods"]) == 8
    assert command("monitor result/model.json moved.csv --json").json["drifted"] == ["income"]
    assert command("monitor result/model.json moved.csv --fail-on-drift --max-psi 99").status == 0
    status, out, err = command("monitor result/model.json moved.csv --fail-on-drift --out result")
    assert (status, err) == (3, "") and "1 column has drifted: income." in out
    assert "1 column has drifted" in (folder / "result/monitor.html").read_text("utf-8")
    status, out, _ = command("monitor result/model.json new.csv --fail-on-drift")
    assert status == 0 and "Too few rows" in out


def test_a_mistake_names_the_option_and_writes_nothing(command, contents):
    before = contents()
    for more, cause in {"--by month --out page": "--by", "--out new.csv": "is a file"}.items():
        status, out, err = command(f"monitor result/model.json new.csv {more}")
        assert (status, out) == (2, "") and cause in err
    assert contents() == before
