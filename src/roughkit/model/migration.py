"""Model files of format 1, as the plain values of today's format."""

from typing import Any

import numpy as np

from roughkit.model.plain import TYPE, from_plain, to_plain

_VOTING = {"link": "votes", "rules": "rules_", "prior": "class_counts_"}
_NEIGHBORS = "training_values_ training_labels_ space_"
_RECORDS: dict[str, tuple[str, str, dict[str, str]]] = {
    "EvidenceRuleClassifier": ("RuleSet", "rules_ prior_", {}),
    "GranuleRuleClassifier": ("RuleSet", "", _VOTING | {"fallback": "nearest rule"}),
    "CoveringRuleClassifier": ("RuleSet", "", _VOTING | {"fallback": "partial match"}),
    "NeighborhoodClassifier": (
        "Neighborhoods",
        f"{_NEIGHBORS} metric_ sigma voting w_ margin_ evidence_",
        {},
    ),
    "FuzzyRoughClassifier": ("FuzzyApproximations", f"{_NEIGHBORS} n_neighbors", {}),
    "RepresentativeClassifier": (
        "Representatives",
        "representatives_ thresholds_ sizes_ codes_ labels_ packed_edges_ class_counts_ tie_break",
        {},
    ),
    "NeighborhoodReducer": ("Selection", "reduct_", {}),
    "DiscernibilityReducer": ("Selection", "reduct_", {}),
    "ThreeWayDiscretizer": ("Binning", "packed_edges_ encode", {}),
}
"""For each estimator: its record, the attributes and parameters that become fields of the same
name, and the other fields, each an attribute or a tag."""


def from_format_1(value: Any, reading: dict[str, Any]) -> Any:
    """Gather each estimator's fitted attributes, which stood side by side, into its record.

    Each column gets what `reading`, which stood beside the model, says of it.
    """
    if isinstance(value, list):
        return [from_format_1(item, reading) for item in value]
    if not isinstance(value, dict):
        return value
    value = {key: from_format_1(item, reading) for key, item in value.items()}
    if value.get(TYPE) == "Column":
        value["missing"] = reading.get("missing", [])
        if value["kind"] != "nominal":
            way = "decimal" if value["kind"] == "number" else "day_first"
            value[way] = reading.get(f"{way}_by_column", {}).get(value["name"], reading.get(way))
    if TYPE in value and value.get("fitted"):
        build = _decision if value[TYPE] == "ThreeWayClassifier" else _record
        value["fitted"]["record_"] = build(value[TYPE], value["fitted"], value["parameters"])
    return value


def _record(estimator: str, fitted: dict[str, Any], parameters: dict[str, Any]) -> dict[str, Any]:
    kind, same, others = _RECORDS[estimator]
    del fitted["n_features_in_"]
    fitted["schema_"]["named"] = fitted.pop("feature_names_in_", None) is not None
    fields = {name.rstrip("_"): name for name in f"schema_ classes_ {same}".split()} | others
    record: dict[str, Any] = {TYPE: kind}
    if kind == "RuleSet":
        record["class_weighted"] = parameters.get("class_weight") is not None
    return record | {
        field: fitted.pop(name) if name.endswith("_") else parameters.get(name, name)
        for field, name in fields.items()
    }


def _decision(estimator: str, fitted: dict[str, Any], parameters: dict[str, Any]) -> dict[str, Any]:
    fields = {TYPE: "Decision", "reason": fitted.pop("reason_"), "max_error": None}
    fields["threshold"] = fitted.pop("threshold_")
    if parameters["costs"] is None:
        return fields | {"max_error": parameters["max_error"] or 0.05}
    return fields | {"costs": to_plain(np.array(from_plain(parameters["costs"], {}), np.float64))}
