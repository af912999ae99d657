"""A short list of rules, found by adding, revising and dropping them while the loss pays."""

from typing import NamedTuple

import numpy as np

from roughkit.arrays import Floats, Ints
from roughkit.rules import constants
from roughkit.rules.binning import BinnedRows
from roughkit.rules.losses import LogLoss, Loss
from roughkit.rules.proposals import Conditions, Proposer, size_of
from roughkit.rules.weights import Evidence
from roughkit.runtime.progress import Advance, task
from roughkit.runtime.threads import run_each


class Budget(NamedTuple):
    """What a search may spend. `cost` is the least that a condition must take off the loss."""

    cost: float
    max_rules: float
    max_conditions: int
    n_jobs: int | None


class RuleSearch:
    """Rules on binned rows. `rules` maps each slot of `evidence` that is in use to its rule."""

    def __init__(
        self, rows: BinnedRows, budget: Budget, class_weight: Floats, loss: type[Loss] = LogLoss
    ) -> None:
        """A row of class c weighs `class_weight[c]` in `rows`."""
        self.class_weight = class_weight
        self.budget, self.evidence = budget, Evidence(rows.targets, loss)
        self.proposer = Proposer(
            rows, budget.max_conditions, constants.SUBSAMPLE_FLOOR * min(budget.cost, 3)
        )
        self.rules: dict[int, Conditions] = {}
        self.empty_loss = self.loss = self.evidence.loss()
        self.size = 0
        self._n_jobs = budget.n_jobs if rows.codes.size > 100_000 else 1

    @property
    def cost(self) -> float:
        """The price of a condition, which rises with the loss left for each condition so far.

        That keeps the list short where the classes overlap and more rules gain little, and adds
        nothing where they can be told apart exactly.
        """
        few = constants.CONDITIONS_BEFORE_LOSS_SHARE * self.evidence.n_classes
        per_condition = self.loss / (self.size + few) * min(self.size / few, 1)
        # On a long table, even a small share of the loss is far beyond chance.
        cap = constants.LOSS_SHARE_CAP + constants.LOSS_SHARE_CAP_GROWTH * self.loss
        return self.budget.cost + min(constants.LOSS_SHARE * per_condition, cap)

    def price(self, label: int) -> float:
        """A heavy row is still one row of evidence, so its class pays more for a condition."""
        return self.cost * self._row_weight(label) ** 0.5

    def _row_weight(self, label: int) -> float:
        return max(float(self.class_weight[label]), 1.0)

    def run(self) -> None:
        n_rounds = 3 if self.evidence.n_rows <= constants.LONG_TABLE_ROWS else 2
        with task("Learning rules") as advance:
            for done in range(n_rounds):
                has_grown = self._add_rules(advance)
                if (done and not has_grown) or not self.revise_rules():
                    break

    def adopt(self, other: "RuleSearch") -> None:
        """Begin from the rules of another search, perhaps on other rows."""
        for slot, rule in other.rules.items():
            label, weight = other.evidence.labels[slot], other.evidence.weights[slot]
            self.rules[self.evidence.add(label, self.proposer.cover(rule), weight)] = rule
        self.size = other.size
        self.settle(10)

    def settle(self, sweeps: int = 3, enough: float = 0.02) -> None:
        """Refit all the weights, until a sweep gains less than that share of a condition's cost."""
        self.evidence.refit_all(list(self.rules), sweeps, enough * self.cost)
        self.loss = self.evidence.loss()

    def revise_rules(self, margin: float = 0.0, cost_share: float = 1.0) -> bool:
        """Drop or reshape each rule, given the others, and say if any changed.

        A new shape must gain `margin`, and a dropped condition saves `cost_share` of its cost.
        """
        changes = [self._revise(slot, margin, cost_share) for slot in list(self.rules)]
        self.settle()
        return any(changes)

    def _add_rules(self, advance: Advance) -> bool:
        """Offer each class its best new rule, in rounds, until none pays. Say if any did."""
        live, n_before = list(range(self.evidence.n_classes)), len(self.rules)
        is_pair = len(live) == 2  # then one class's new rule outdates the other's offer
        while live and len(self.rules) < self.budget.max_rules:
            rules = run_each(self._proposed, live, self._n_jobs)
            offers = [(label, rule) for label, rule in zip(live, rules, strict=True) if rule]
            is_scarce = len(self.rules) + 2 * self.evidence.n_classes > self.budget.max_rules
            if is_pair or is_scarce:
                offers = sorted(offers, key=lambda offer: self._promise(*offer))[:1]
            taken = [label for label, rule in offers if self._offer(label, rule)]
            if not (taken and (is_pair or is_scarce)):
                live = taken
                self.settle()
            advance(len(taken))
        return len(self.rules) > n_before

    def _proposed(self, label: int, start: Conditions = ()) -> Conditions:
        return self.proposer.propose(self.evidence.objective, label, self.price(label), start)

    def _promise(self, label: int, rule: Conditions) -> float:
        """Return the loss and cost with a rule added, the other rules' weights unchanged."""
        restore = self.evidence.snapshot(self._rivals(label))
        self.evidence.release(self._insert(label, rule))
        loss = self.evidence.loss()
        restore()
        # Of a rule and its mirror image, people expect the one for the rarer class.
        sizes = self.evidence.objective.label_sizes
        return loss + self.price(label) * size_of(rule) + self.cost * sizes[label] / sizes.sum() / 2

    def _offer(self, label: int, rule: Conditions) -> bool:
        return self._take(label, rule, self.loss, self.price(label))

    def _revise(self, slot: int, margin: float, cost_share: float) -> bool:
        label = int(self.evidence.labels[slot])
        cost = cost_share * self.price(label)
        restore, old = self.evidence.snapshot(self._rivals(label)), self.rules.pop(slot)
        as_it_was = self.loss + cost * size_of(old)
        self.evidence.set_weight(slot, 0.0)
        for sweeps in (1, 4):  # more only if the other rules may yet make up for this one
            self.evidence.refit(self._related(label), sweeps, constants.TRIAL_TOLERANCE * cost)
            without = self.evidence.loss()
            if without > as_it_was + constants.HOPELESS_DROP * cost:
                break
        new = self._proposed(label, old)
        # Shedding conditions needs no margin: it cannot be a fit to noise.
        bar = min(as_it_was, without) - (
            1e-6 if set(new) < set(old) else margin * self._row_weight(label) + 1e-6
        )
        if new == old or not self._take(label, new, bar, cost):
            if without >= as_it_was:
                restore()
                self.rules[slot] = old
                return False
            self.loss = without
        self.size -= size_of(old)
        self.evidence.release(slot)
        return True

    def _take(self, label: int, rule: Conditions, bar: float, cost: float) -> bool:
        """Add a rule if the loss with it, plus its cost, is under `bar`."""
        restore = self.evidence.snapshot(self._rivals(label))
        slot = self._insert(label, rule)
        self.evidence.refit(
            np.append(self._related(label), slot), 3, constants.TRIAL_TOLERANCE * cost
        )
        loss = self.evidence.loss()
        if loss + cost * size_of(rule) < bar:
            self.rules[slot], self.loss, self.size = rule, loss, self.size + size_of(rule)
            return True
        restore()
        self.evidence.release(slot)
        return False

    def _insert(self, label: int, rule: Conditions) -> int:
        slot = self.evidence.add(label, self.proposer.cover(rule))
        self.evidence.refit(np.array([slot, slot, label]), 5, constants.TRIAL_TOLERANCE * self.cost)
        return slot

    def _rivals(self, label: int) -> slice:
        """The classes whose rules can stand in for one of this class: with two classes, both."""
        return slice(0, 2) if self.evidence.n_classes == 2 else slice(label, label + 1)

    def _related(self, label: int) -> Ints:
        rivals, slots = self._rivals(label), np.fromiter(self.rules, np.int64, len(self.rules))
        labels = self.evidence.labels[slots]
        return np.append(slots[(rivals.start <= labels) & (labels < rivals.stop)], label)
