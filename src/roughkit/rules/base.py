"""What the rule classifiers share: scoring rows by the printed rules, explaining and printing."""

from abc import abstractmethod
from collections.abc import Callable
from html import escape
from typing import Any

import numpy as np

from roughkit.arrays import Array, Floats, Ints
from roughkit.base.estimator import TableClassifier
from roughkit.model.explanation import Explanation, Reason
from roughkit.model.kernels.matching import tally
from roughkit.model.matching import Matcher
from roughkit.model.probabilities import vote_shares
from roughkit.model.rule import Rule
from roughkit.runtime.threads import run_each
from roughkit.table import Source, encode_table
from roughkit.table.encode import block_encoder
from roughkit.text import count, quoted

_BLOCK_CELLS = 150_000


class RuleClassifier(TableClassifier):
    """A classifier that adds up the weights of the rules that fire, in whole hundredths."""

    n_jobs: int | None

    rules_: list[Rule]

    def _prepare(self) -> None:
        codes = {label: code for code, label in enumerate(self.classes_.tolist())}
        self._matcher = Matcher([rule.conditions for rule in self.rules_], self.schema_)
        self._labels = np.array([codes[rule.label] for rule in self.rules_], dtype=np.int64)
        self._hundredths = np.array([round(100 * r.weight) for r in self.rules_], dtype=np.int64)

    def _base_hundredths(self) -> Ints:
        """Each class's score before any rule fires."""
        return np.zeros(len(self.classes_), dtype=np.int64)

    @abstractmethod
    def _probabilities(self, values: Floats) -> Floats:
        """Return the probabilities for the encoded values of the columns that the rules test."""

    @abstractmethod
    def _preamble(self) -> str:
        """Say how to get from the printed rules to a label."""

    @abstractmethod
    def _explained(self, values: Floats, fired: list[Reason]) -> tuple[list[Reason], str]:
        """Return the reasons and the note for one row (`values` has one column)."""

    def _tested_values(self, source: Source) -> Floats:
        return encode_table(source, self._matcher.schema, self._matcher.columns).values

    def _by_blocks(self, source: Source, answer: Callable[[Floats], Array], like: Array) -> Array:
        """Return `answer` for each row, found block by block on threads; each as in `like`."""
        step = max(_BLOCK_CELLS // source.n_columns, 4096)
        if source.n_rows <= step:
            return answer(self._tested_values(source))
        encode = block_encoder(source, self._matcher.schema, self._matcher.columns)
        answers = np.empty((source.n_rows, *like.shape[1:]), dtype=like.dtype)

        def work(start: int) -> None:
            rows = slice(start, min(start + step, source.n_rows))
            answers[rows] = answer(encode(rows))

        run_each(work, range(0, source.n_rows, step), self.n_jobs)
        return answers

    def _tally(self, values: Floats) -> tuple[Ints, Ints]:
        """Return each row's scores in hundredths, and its winning class."""
        n_rows, base = values.shape[1], self._base_hundredths()
        scores, winners = np.empty((n_rows, len(base)), np.int64), np.empty(n_rows, np.int64)
        for rows, fired in self._matcher.tiles(values):
            tally(fired, self._labels, self._hundredths, base, scores[rows], winners[rows])
        return scores, winners

    def predict_proba(self, X: Any) -> Floats:
        """Return each row's probability of each class, in `classes_` order."""
        source = self._checked(X)
        return self._by_blocks(source, self._probabilities, np.empty((0, len(self.classes_))))

    def explain(self, X: Any) -> list[Explanation]:
        """Return for each row its label, its confidence and the rules that counted."""
        values = self._tested_values(self._checked(X))
        shares, labels = self._probabilities(values), self.classes_.tolist()
        reasons = [Reason(rule.label, rule.weight, rule) for rule in self.rules_]
        masks = (mask for tile in self._matcher.covered(values) for mask in tile)
        records = []
        for row, (mask, winner) in enumerate(zip(masks, shares.argmax(axis=1), strict=True)):
            fired = [reasons[rule] for rule in mask.nonzero()[0].tolist()]
            counted, note = self._explained(values[:, row : row + 1], fired)
            confidence = float(shares[row, winner])
            records.append(Explanation(labels[winner], confidence, tuple(counted), note))
        return records

    def legend(self) -> list[str]:
        """Return the sentences that a reader needs, beside the rules, to work out `predict`."""
        lines = [self._preamble()]
        for column in self._matcher.schema.columns:
            if column.ordered:
                levels = " < ".join(map(quoted, column.categories))
                lines.append(f"Order of {quoted(column.name)}: {levels}.")
            if column.spellings:
                pairs = (f"{quoted(other)} as {quoted(to)}" for other, to in column.spellings)
                lines.append(f"In {quoted(column.name)}, read {', '.join(pairs)}.")
        return lines

    def describe(self, limit: int | None = None) -> str:
        """Return the model as text: how to read it, then its first `limit` rules, numbered."""
        size = sum(rule.size for rule in self.rules_)
        lines = [f"{count(len(self.rules_), 'rule')}, {count(size, 'condition')}.", *self.legend()]
        lines += [f"{number:>3}. {rule}" for number, rule in enumerate(self.rules_[:limit], 1)]
        if limit is not None and len(self.rules_) > limit:
            lines.append(f"     ... and {count(len(self.rules_) - limit, 'more rule')}")
        return "\n".join(lines)

    def __str__(self) -> str:
        return self.describe() if "rules_" in vars(self) else repr(self)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        bundle: dict[str, str] = super()._repr_mimebundle_(**options)
        if "rules_" in vars(self):
            bundle = {"text/plain": self.describe(50), "text/html": self._repr_html_()}
        return bundle

    @property
    def _repr_html_(self) -> Any:
        if "rules_" not in vars(self):
            return super()._repr_html_
        text = escape(f"{self!r}\n{self.describe(50)}")
        return lambda: f'<pre class="tex2jax_ignore" style="white-space: pre-wrap">{text}</pre>'


class VotingRuleClassifier(RuleClassifier):
    """Rules that vote with their weights, and a fallback for the rows on which none fires."""

    class_counts_: Ints

    @abstractmethod
    def _fallback_votes(self, values: Floats) -> Array:
        """Return votes, rows by classes, for rows that no rule covers. There are rules.

        A row that gets no vote goes to the class frequencies.
        """

    @abstractmethod
    def _fallback_reasons(self, values: Floats) -> tuple[list[Reason], str]:
        """Return the reasons and the note for one such row."""

    def _prepare(self) -> None:
        super()._prepare()
        if self.class_counts_.shape != self.classes_.shape:
            raise ValueError("the class counts do not match the classes")

    def _probabilities(self, values: Floats) -> Floats:
        votes = self._tally(values)[0].astype(np.float64)
        silent = np.flatnonzero(~votes.any(axis=1))
        if len(silent) and self.rules_:
            votes[silent] = self._fallback_votes(values.take(silent, axis=1))
        votes[silent[~votes[silent].any(axis=1)]] = self.class_counts_
        return vote_shares(votes)

    def _explained(self, values: Floats, fired: list[Reason]) -> tuple[list[Reason], str]:
        if fired:
            return fired, ""
        reasons, note = self._fallback_reasons(values.copy()) if self.rules_ else ([], "")
        return reasons, note if reasons else "No rule applies, so the class frequencies decide."
