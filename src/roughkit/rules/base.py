"""What the rule classifiers share: a `RuleSet` as their record, and its printing."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from roughkit.arrays import Floats
from roughkit.base.estimator import FromRecord, TableClassifier
from roughkit.errors import InputError
from roughkit.export.text import to_html
from roughkit.model.printing import describe
from roughkit.model.rule import Rule
from roughkit.model.rule_set import RuleSet
from roughkit.model.scorecard import scorecard_of
from roughkit.rules.reweighing import reweighed

if TYPE_CHECKING:
    import polars as pl


class RuleClassifier(TableClassifier):
    """A classifier that adds up the weights of the rules that fire. A learner adds only `fit`."""

    record_: RuleSet

    rules_ = FromRecord[list[Rule]]()

    def legend(self) -> list[str]:
        """Return the sentences that a reader needs, beside the rules, to work out `predict`."""
        return self.record_.legend()

    def describe(self, limit: int | None = None) -> str:
        """Return the model as text: how to read it, then its `limit` heaviest rules."""
        return describe(self.record_, limit)

    def scorecard(self) -> "pl.DataFrame":
        """Return each used column's bands, then the rules on several, with a null `column`.

        `points` are added to the score of the class `label`. `rows` counts the training rows in
        the `band`, and `rate` is the share of them that have that class.
        """
        if (card := scorecard_of(self.record_)) is None:
            raise InputError("Rules that vote have no scorecard. Print the model instead.")
        return card.to_frame()

    def contributions(self, X: Any) -> Floats:
        """Return rows by columns: what each column adds to a row's score, against the average row.

        A row sums to its score less the training rows' mean. The score is the log-odds of
        `classes_[1]`; past two classes there is one for each, along a third axis.
        """
        source = self._checked(X)
        parts = self.record_.contributions(source)
        return parts @ self.record_.signs(1) if len(self.classes_) == 2 else parts

    def reweighed(self, count: Callable[[RuleSet], Any]) -> RuleSet:
        """Return the record with its figures from other rows, for which `count` is `count_rows`."""
        return reweighed(self.record_, count(self.record_))

    def __str__(self) -> str:
        return self.describe() if self.__sklearn_is_fitted__() else repr(self)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        if not self.__sklearn_is_fitted__():
            return super()._repr_mimebundle_(**options)
        return {"text/plain": self.describe(50), "text/html": self._repr_html_()}

    @property
    def _repr_html_(self) -> Any:
        if not self.__sklearn_is_fitted__():
            return super()._repr_html_
        return lambda: to_html(self.record_, 50)
