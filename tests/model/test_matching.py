import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from roughkit import Condition, Rule
from roughkit.model.matching import Matcher
from roughkit.table import encode_table, learn_table
from tests.naive.common import OPERATORS, holds
from tests.strategies import samples


@given(samples(min_rows=4, max_rows=200), st.randoms())
def test_the_matcher_equals_the_plain_conditions(sample, random):
    training, _ = sample.split(3)  # so that later rows bring unseen categories
    schema, conditions = learn_table(training.frame).schema, []
    for record in training.records:
        for (name, cell), nominal in zip(record.items(), sample.nominal, strict=True):
            ops = [op for op in OPERATORS if op[0] not in ("<>" if nominal else "i")]
            if cell is not None:
                conditions += [Condition(name, op, (cell,) if op == "in" else cell) for op in ops]
            conditions += [Condition(name, "is missing"), Condition(name, "is not missing")]
    premises = [
        (),
        *([one] for one in conditions),
        *(random.sample(conditions, 2) for _ in "abcde"),
    ]
    matcher = Matcher(premises, schema)
    values = encode_table(sample.frame, matcher.schema, matcher.columns).values
    expected = [[all(holds(c, row) for c in one) for one in premises] for row in sample.records]
    assert np.concatenate(list(matcher.covered(values))).tolist() == expected


def test_an_interval_prints_as_one_and_awkward_text_is_quoted():
    conditions = (
        Condition("dose=high", "in", ("x AND y", "żółć")),
        Condition("age", ">", 30.0),
        Condition("age", "<=", 45.5),
    )
    rule = Rule(conditions, "a\nb", 1.5, 1200, 0.975, 1, 1, 1)
    assert rule.size == 4
    assert str(rule) == (
        'IF "dose=high" in {"x AND y", żółć} AND 30 < age <= 45.5 THEN a\\nb'
        "  (weight 1.5, support 1,200, confidence 97.5%)"
    )
