"""scikit-learn's splitters and metadata routing, for the cross-validated estimators."""

from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.model_selection import check_cv
from sklearn.utils import _safe_indexing
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing

from riata._inputs import Data, Integers, collected
from riata._options import Splits


def is_routing() -> bool:
    return bool(get_config()["enable_metadata_routing"])


def splitter_router(estimator: Any) -> Any:
    """Sends the keywords of `fit` that the splitter asks for to its `split`."""
    splitter = estimator.cv if hasattr(estimator.cv, "split") else None
    mapping = MethodMapping().add(caller="fit", callee="split")
    return MetadataRouter(owner=estimator).add_self_request(estimator).add(splitter=splitter, method_mapping=mapping)


def route(estimator: Any, sample_weight: Any, params: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keywords for the splitter and for the scorer. Without routing, the first gets groups, the second weights."""
    weights = {} if sample_weight is None else {"sample_weight": sample_weight}
    if is_routing():
        routed = process_routing(estimator, "fit", **weights, **params)
        return routed["splitter"]["split"], routed["scorer"]["score"] if "scorer" in routed else {}
    if unknown := params.keys() - {"groups"}:
        raise ValueError(f"{type(estimator).__name__}.fit takes {sorted(unknown)} only if enable_metadata_routing=True")
    return params, weights


def make_splits(cv: Any, X: Data, y: Any, params: dict[str, Any], *, classifier: bool = False) -> Splits:
    """An integer or None gives scikit-learn's unshuffled folds, which for a classifier are stratified."""
    return list(check_cv(cv, y, classifier=classifier).split(collected(X), y, **params))


def held_out(params: dict[str, Any], rows: Integers, count: int) -> dict[str, Any]:
    """A scorer's keywords for some of `count` rows."""
    return {name: _rows_of(value, rows, count) for name, value in params.items()}


def _rows_of(value: Any, rows: Integers, count: int) -> Any:
    return _safe_indexing(value, rows) if np.shape(value)[:1] == (count,) else value
