"""Where a fitted classifier places rows: by the papers' scaling, or by a learned one."""

import msgspec
import numpy as np
from msgspec.structs import replace

from roughkit.arrays import Bools, Floats, Ints
from roughkit.neighbors import constants
from roughkit.neighbors.additive import fit_additive
from roughkit.neighbors.directions import Directions, learn_directions
from roughkit.neighbors.points import Points, as_points, range_points, range_scaled, sample_rows
from roughkit.neighbors.weights import Weighing, fit_weights, learn_weights
from roughkit.runtime.threads import run_each
from roughkit.table import Schema, Table
from roughkit.table.scaling import Scaling, learn_scaling

_PLACED_ROWS = 2048


class RangeSpace(msgspec.Struct, frozen=True, tag=True):
    """Numbers scaled by their range, with every column counting alike."""

    gaps: np.ndarray

    def place(self, table: Table, n_jobs: int | None = 1) -> Points:
        return Points(range_scaled(table), np.where(table.schema.nominal, 1.0, np.inf), self.gaps)


class LearnedSpace(msgspec.Struct, frozen=True, tag=True):
    """Some `features`, followed by any `directions`, each with a weight and a gap.

    The features are the robustly scaled columns, then a missing indicator for each `holed` column.
    """

    scaling: Scaling
    holed: np.ndarray
    features: np.ndarray
    directions: Directions | None
    weights: np.ndarray
    gaps: np.ndarray

    @property
    def is_additive(self) -> bool:
        """Whether rows are placed by nothing but their score under an additive model."""
        return not len(self.features)

    def place(self, table: Table, n_jobs: int | None = 1) -> Points:
        caps = np.full(len(self.gaps), np.inf)
        caps[: len(self.features)][_nominal(table, self.holed)[self.features]] = 1

        def placed(start: int) -> Points:
            rows = Table(table.schema, table.values[:, start : start + _PLACED_ROWS])
            every = _features(rows, self.scaling, self.holed)
            values = every[self.features]
            if self.directions:
                values = np.vstack([values, self.directions.apply(every)])
            return Points(values, caps, self.gaps).weighted(self.weights)

        parts = run_each(placed, range(0, table.n_rows, _PLACED_ROWS), n_jobs)
        return Points(np.hstack([part.values for part in parts]), parts[0].caps, parts[0].gaps)

    def used(self, n_columns: int) -> Ints:
        """Return the columns that a feature or a direction reads."""
        terms = self.directions.columns if self.directions else self.features
        return np.unique(
            np.append(np.arange(n_columns), self.holed)[np.append(self.features, terms)]
        )

    def keeping(self, schema: Schema) -> "LearnedSpace":
        """Return the same space for a table in which the unused columns have no order."""
        is_kept = np.isin(np.flatnonzero(schema.ordered), self.used(len(schema.columns)))
        return replace(
            self, scaling=Scaling(self.scaling.knots[is_kept], self.scaling.levels[is_kept])
        )

    def narrowed(self, schema: Schema) -> "LearnedSpace":
        """Return the same space for a table of the used columns alone."""
        n_columns, directions = len(schema.columns), self.directions
        used = self.used(n_columns)
        is_holed = np.isin(self.holed, used)
        sources = np.append(used, n_columns + np.flatnonzero(is_holed))
        return replace(
            self.keeping(schema),
            holed=used.searchsorted(self.holed[is_holed]),
            features=sources.searchsorted(self.features),
            directions=directions
            and replace(directions, columns=sources.searchsorted(directions.columns)),
        )


def _features(table: Table, scaling: Scaling, incomplete: Ints) -> Floats:
    return np.vstack([scaling.apply(table), np.isnan(table.values[incomplete])])


def _nominal(table: Table, incomplete: Ints) -> Bools:
    return np.append(~table.schema.ordered, np.zeros(len(incomplete), bool))


def range_space(table: Table) -> RangeSpace:
    return RangeSpace(range_points(table).gaps)


def scaled_features(table: Table, scaling: Scaling) -> tuple[Points, Ints]:
    """Return the features of a `LearnedSpace`, and the column that each comes from."""
    incomplete = np.flatnonzero(np.isnan(table.values).sum(axis=1) >= constants.MIN_COUNT)
    points = as_points(_features(table, scaling, incomplete), _nominal(table, incomplete))
    return points, np.append(np.arange(table.n_columns), incomplete)


def learn_space(
    table: Table, labels: Ints, may_be_additive: bool, random_state: object, n_jobs: int | None
) -> tuple[LearnedSpace, Floats]:
    """Return the space in which neighbours best predict the class, and each column's share of it.

    Two rows lie 1 apart on average, by Manhattan distance.
    """
    scaling = learn_scaling(table)
    rows = sample_rows(table.n_rows, constants.MAX_ROWS, random_state)
    table, labels = table.take(rows), labels[rows]
    every, columns = scaled_features(table, scaling)
    incomplete = columns[table.n_columns :]
    if not (local := learn_weights(every, labels, random_state, n_jobs)):
        nowhere = LearnedSpace(
            scaling, incomplete, np.zeros(1, np.int64), None, np.ones(1), np.zeros(1)
        )
        return nowhere, np.full(table.n_columns, 1 / table.n_columns)

    importance = local.weights * every.gaps
    features = np.flatnonzero(importance)
    points, weights = every.select(features), local.weights[features]
    if may_be_additive and (directions := _better_score(every, labels, local)):
        features, weights = features[:0], np.ones(1)
        points = as_points(directions.apply(every.values), np.zeros(1, bool))
    elif directions := learn_directions(every, labels, importance):
        n_directions = len(directions.loadings)
        values = np.vstack([points.values, directions.apply(every.values)])
        points = as_points(values, np.append(points.nominal, np.zeros(n_directions, bool)))
        strong = np.quantile(importance[features], constants.PRIOR_QUANTILE)
        prior = np.append(importance[features], np.full(n_directions, strong)) / points.gaps
        weights = fit_weights(points, labels, prior, random_state, n_jobs).weights

    weights = weights / (weights * points.gaps).sum()
    shares, oblique = np.split(weights * points.gaps, [len(features)])
    by_column = np.bincount(columns[features], shares, table.n_columns).astype(np.float64)
    if directions:
        by_column += np.bincount(columns, directions.credit(every.values, oblique))
    return LearnedSpace(scaling, incomplete, features, directions, weights, points.gaps), by_column


def _better_score(points: Points, labels: Ints, local: Weighing) -> Directions | None:
    """Return an additive model's log-odds, if they predict better than the nearest rows do."""
    sizes = np.bincount(labels)
    if len(sizes) != 2 or sizes.min() < constants.MIN_COUNT:
        return None
    blind = local.loss_of(sizes[labels] / len(labels))
    if local.loss < constants.MIN_NOISE * blind:
        return None
    model = fit_additive(points, labels, np.ones(len(labels)), local.weights * points.gaps)
    if model and local.loss_of(model.held_out) <= constants.ADDITIVE_ALLOWANCE * local.loss:
        return model.log_odds
    return None
