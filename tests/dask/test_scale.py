import dask.dataframe as dd
import pytest
from sklearn.pipeline import make_pipeline

import roughkit.dask as rd
from benchmarks.cluster import PART_BYTES, PART_ROWS, WORKER_BYTES, killing, part
from roughkit import EvidenceRuleClassifier, ThreeWayDiscretizer
from roughkit.model.file import dumps

pytestmark = pytest.mark.filterwarnings("ignore::roughkit.RoughkitWarning")


def test_a_table_larger_than_all_workers_memory_goes_through(client):
    n_parts = 2 * WORKER_BYTES // PART_BYTES + 1
    table = dd.from_map(part, range(n_parts), meta=part(0, 0))
    with killing(client) as watcher:
        model = rd.fit(EvidenceRuleClassifier(max_samples=2000), table, target="label")
        accuracy = (rd.predict(model, table) == table.label).mean().compute()
    assert not watcher.lost and accuracy > 0.94
    assert max(rule.support for rule in model.rules_) > 0.4 * n_parts * PART_ROWS


def test_a_worker_killed_midway_changes_nothing(client):
    table = dd.from_map(part, range(12), n_rows=1000, meta=part(0, 0))

    def model_file():
        model = make_pipeline(ThreeWayDiscretizer(), EvidenceRuleClassifier(max_samples=2000))
        return dumps(rd.fit(model, table, target="label"))

    with killing(client) as watcher:
        calm = model_file()
    with killing(client, watcher.done // 2) as killer:
        hurt = model_file()
    assert len(killer.lost) == 1 and hurt == calm
