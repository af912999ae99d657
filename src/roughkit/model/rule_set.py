"""The record of every rule model: it scores rows by its printed rules, explains and prints."""

from collections.abc import Callable
from functools import cached_property
from typing import Self

import numpy as np
from msgspec.structs import replace

from roughkit.arrays import Array, Floats, Ints
from roughkit.errors import InputError
from roughkit.model.explanation import Explanation, Reason
from roughkit.model.fallbacks import FALLBACKS, Fallback
from roughkit.model.kernels.matching import tally
from roughkit.model.matching import Matcher
from roughkit.model.probabilities import softmax, vote_shares
from roughkit.model.record import Model, Predictor, by_tag
from roughkit.model.rule import Rule
from roughkit.runtime.threads import run_each
from roughkit.table import Source, encode_table
from roughkit.table.encode import block_encoder
from roughkit.text import count, first_few, quoted

_BLOCK_CELLS = 150_000


class RuleSet(Predictor, frozen=True):
    """Rules whose weights add up, in whole hundredths so that ties are exact.

    Under the `link` "softmax", scores start from `prior` and are log-odds. Under "votes" they
    start from 0 and are normalised. A row without a vote then goes to the `fallback`, one of
    `FALLBACKS`, and failing that to `prior`, which counts each class's training rows.
    """

    rules: list[Rule]
    prior: Array
    link: str = "softmax"
    fallback: str = "class frequencies"
    point: float | None = None

    def check(self) -> None:
        if self.prior.shape != self.classes.shape or len(self.labels) != len(self.rules):
            raise ValueError("the priors do not match the classes")
        _ = self.is_voting, self.otherwise

    def without_unused(self) -> Self:
        names = {condition.column for rule in self.rules for condition in rule.conditions}
        return replace(self, schema=self.schema.keeping({self.schema.positions[n] for n in names}))

    @cached_property
    def narrowed(self) -> Self:
        return replace(self, schema=self.matcher.schema)

    @cached_property
    def is_voting(self) -> bool:
        return by_tag({"softmax": False, "votes": True}, self.link, "link")

    @cached_property
    def otherwise(self) -> Fallback:
        """What decides where no rule votes."""
        kind = by_tag(FALLBACKS, self.fallback, "fallback") if self.rules else Fallback
        return kind(self.rules, self.matcher, self.labels, len(self.classes))

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher([rule.conditions for rule in self.rules], self.schema)

    @cached_property
    def labels(self) -> Ints:
        """Each rule's class, as an index."""
        codes = {label: code for code, label in enumerate(self.classes.tolist())}
        return np.array([codes[rule.label] for rule in self.rules], dtype=np.int64)

    @cached_property
    def hundredths(self) -> Ints:
        return np.array([round(100 * rule.weight) for rule in self.rules], dtype=np.int64)

    @cached_property
    def base_hundredths(self) -> Ints:
        """Each class's score before any rule fires."""
        return np.rint((0 if self.is_voting else 100) * self.prior).astype(np.int64)

    def tested_values(self, source: Source) -> Floats:
        """Return the encoded values of the columns that the rules test."""
        return encode_table(source, self.matcher.schema, self.matcher.columns).values

    def probabilities(self, source: Source, n_jobs: int | None = None) -> Floats:
        like = np.empty((0, len(self.classes)))
        return self._by_blocks(source, lambda rows: self._shares(rows, n_jobs), like, n_jobs)

    def predict(self, source: Source, n_jobs: int | None = None) -> Array:
        if self.is_voting:
            return super().predict(source, n_jobs)
        classes = self.classes
        return self._by_blocks(
            source, lambda rows: classes.take(self._tally(rows)[1]), classes, n_jobs
        )

    def _by_blocks(
        self, source: Source, answer: Callable[[Floats], Array], like: Array, n_jobs: int | None
    ) -> Array:
        """Return `answer` for each row, found block by block on threads; each as in `like`."""
        step = max(_BLOCK_CELLS // source.n_columns, 4096)
        if source.n_rows <= step:
            return answer(self.tested_values(source))
        encode = block_encoder(source, self.matcher.schema, self.matcher.columns)
        answers = np.empty((source.n_rows, *like.shape[1:]), dtype=like.dtype)

        def work(start: int) -> None:
            rows = slice(start, min(start + step, source.n_rows))
            answers[rows] = answer(encode(rows))

        run_each(work, range(0, source.n_rows, step), n_jobs)
        return answers

    def _tally(self, values: Floats) -> tuple[Ints, Ints]:
        """Return each row's scores in hundredths, and its winning class."""
        n_rows, base = values.shape[1], self.base_hundredths
        scores, winners = np.empty((n_rows, len(base)), np.int64), np.empty(n_rows, np.int64)
        for rows, fired in self.matcher.tiles(values):
            tally(fired, self.labels, self.hundredths, base, scores[rows], winners[rows])
        return scores, winners

    def _shares(self, values: Floats, n_jobs: int | None) -> Floats:
        scores = self._tally(values)[0]
        if not self.is_voting:
            return softmax(scores / 100)
        votes, silent = scores.astype(np.float64), np.flatnonzero(~scores.any(axis=1))
        if len(silent):
            votes[silent] = self.otherwise.votes(values.take(silent, axis=1), n_jobs)
        votes[silent[~votes[silent].any(axis=1)]] = self.prior
        return vote_shares(votes)

    def explain(self, source: Source, n_jobs: int | None = None) -> list[Explanation]:
        values = self.tested_values(source)
        shares, labels = self._shares(values, n_jobs), self.classes.tolist()
        reasons = [Reason(rule.label, rule.weight, rule) for rule in self.rules]
        masks = (mask for tile in self.matcher.covered(values) for mask in tile)
        usual_note, records = "" if self.is_voting else f"Prior ({self._priors()}).", []
        for row, (mask, winner) in enumerate(zip(masks, shares.argmax(axis=1), strict=True)):
            counted, note = [reasons[rule] for rule in mask.nonzero()[0].tolist()], usual_note
            if self.is_voting and not counted:
                counted = self.otherwise.reasons(values[:, row : row + 1].copy())
                note = self.otherwise.note if counted else Fallback.note
            confidence = float(shares[row, winner])
            records.append(Explanation(labels[winner], confidence, tuple(counted), note))
        return records

    def _priors(self) -> str:
        pairs = zip(self.classes.tolist(), self.prior.tolist(), strict=True)
        return ", ".join(f"{quoted(label)}: {prior:g}" for label, prior in pairs)

    def legend(self) -> list[str]:
        """Return the sentences that a reader needs, beside the rules, to work out `predict`."""
        if not self.is_voting:
            lines = [
                f"Start from the prior ({self._priors()}) and add the weight of every rule that "
                "holds. The highest score wins; a tie goes to the class listed first."
            ]
        else:
            lines = [self.otherwise.legend(quoted(self.classes[self.prior.argmax()]))]
        for column in self.matcher.schema.columns:
            if column.ordered:
                levels = " < ".join(map(quoted, column.categories))
                lines.append(f"Order of {quoted(column.name)}: {levels}.")
            if column.spellings:
                pairs = (f"{quoted(other)} as {quoted(to)}" for other, to in column.spellings)
                lines.append(f"In {quoted(column.name)}, read {', '.join(pairs)}.")
        return lines

    def describe(self, limit: int | None = None) -> str:
        """Return the model as text: how to read it, then its first `limit` rules, numbered."""
        return "\n".join(rule_lines(list(enumerate(self.rules, 1)), self.legend(), limit))


def rule_set_of(model: Model) -> RuleSet:
    if not isinstance(model.predictor, RuleSet):
        raise InputError("Only rules can be exported, and a neighbour model has none.")
    return model.predictor


def rule_lines(
    numbered: list[tuple[int, Rule]], legend: list[str], limit: int | None = None, hint: str = ""
) -> list[str]:
    """Return the size, the legend and the first `limit` rules. `hint` says where the rest are."""
    size = count(sum(rule.size for _, rule in numbered), "condition")
    rules = first_few(numbered, limit, lambda pair: f"{pair[0]:>3}. {pair[1]}", "     ... and {}")
    if limit is not None and len(numbered) > limit:
        rules[-1] += f" {'rule' if len(numbered) == limit + 1 else 'rules'}{hint}"
    return [f"{count(len(numbered), 'rule')}, {size}.", *legend, *rules]
