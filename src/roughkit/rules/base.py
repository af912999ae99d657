"""What the rule classifiers share: a `RuleSet` as their record, and its printing."""

from html import escape
from typing import Any

from roughkit.base.estimator import FromRecord, TableClassifier
from roughkit.model.rule import Rule
from roughkit.model.rule_set import RuleSet


class RuleClassifier(TableClassifier):
    """A classifier that adds up the weights of the rules that fire. A learner adds only `fit`."""

    record_: RuleSet

    rules_ = FromRecord[list[Rule]]()

    def legend(self) -> list[str]:
        """Return the sentences that a reader needs, beside the rules, to work out `predict`."""
        return self.record_.legend()

    def describe(self, limit: int | None = None) -> str:
        """Return the model as text: how to read it, then its first `limit` rules, numbered."""
        return self.record_.describe(limit)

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
        text = escape(f"{self!r}\n{self.describe(50)}")
        return lambda: f'<pre class="tex2jax_ignore" style="white-space: pre-wrap">{text}</pre>'
