"""Rough sets for mixed, incomplete tables: which columns matter, which rules explain the class."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names load on first use, so that `roughkit --help` imports neither Numba nor scikit-learn.
_HOMES = {
    "Condition": "model.rule",
    "CoveringRuleClassifier": "rules.covering",
    "DiscernibilityReducer": "reduction.discernibility",
    "EvidenceRuleClassifier": "rules.evidence",
    "Explanation": "model.explanation",
    "FuzzyRoughClassifier": "neighbors.fuzzy",
    "GranuleRuleClassifier": "rules.granule",
    "InputError": "errors",
    "NeighborhoodClassifier": "neighbors.neighborhood",
    "NeighborhoodReducer": "reduction.neighborhood",
    "RepresentativeClassifier": "neighbors.representative",
    "RoughkitWarning": "errors",
    "Rule": "model.rule",
    "ThreeWayClassifier": "decisions.three_way",
    "ThreeWayDiscretizer": "discretize.discretizer",
    "analyze": "analysis.analyze",
    "approximations": "granules.approximations",
    "core": "reduction.all_reducts",
    "critical_radius": "granules.radius",
    "dependency": "granules.approximations",
    "inconsistency": "granules.radius",
    "load": "model.file",
    "rank_columns": "reduction.ranking",
    "read_table": "io.read",
    "reducts": "reduction.all_reducts",
    "save": "model.file",
    "to_sql": "export.sql",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'roughkit' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"roughkit.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
