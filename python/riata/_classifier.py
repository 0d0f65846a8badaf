"""What the scikit-learn classifiers share: labels, class weights, and predictions from `coef_` and `intercept_`."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.base import ClassifierMixin
from sklearn.utils import assert_all_finite
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from riata import _core
from riata._estimator import Estimator, dense, estimator
from riata._inputs import Data, Floats, Integers, collected, per_row
from riata._keywords import PerTerm
from riata._parameters import COMMON_RULES, NONE, Rule, either, one_of


@estimator
class LinearClassifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """With two classes `coef_` has one row, for the odds of the second. With more it has a row for each."""

    class_weight: Any = None
    standardize: bool = False
    penalty_factor: PerTerm = None
    lower: PerTerm = None
    upper: PerTerm = None

    _rules = COMMON_RULES | {
        "class_weight": either(NONE, one_of("balanced"), Rule(lambda value: isinstance(value, dict), "a dict"))
    }

    def decision_function(self, X: Data) -> Floats:
        """The log odds of the second class or, with more classes, a column of scores for each."""
        scores = self._linear_predictors(X)
        return scores.ravel() if len(scores) == 1 else scores.T

    def predict(self, X: Data) -> NDArray[Any]:
        scores = self.decision_function(X)
        positions = (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        return np.asarray(self.classes_[positions])

    def predict_proba(self, X: Data) -> Floats:
        """A column for each of `classes_`."""
        scores = self._linear_predictors(X)
        if len(scores) == 1:  # The first class has the score 0, and so keeps its digits where it is unlikely.
            scores = np.vstack([np.zeros_like(scores), scores])
        return _core.inverse_link(_core.Family.multinomial, scores).reshape(scores.shape).T

    def predict_log_proba(self, X: Data) -> Floats:
        return np.log(self.predict_proba(X))

    def sparsify(self) -> Self:
        """Stores `coef_` as a CSR array."""
        check_is_fitted(self)
        self.coef_ = csr_array(self.coef_)
        return self

    def densify(self) -> Self:
        check_is_fitted(self)
        self.coef_ = dense(self.coef_)
        return self

    def _labels(self, y: Any, rows: int) -> NDArray[Any]:
        """y as a vector, if it holds classes."""
        labels: NDArray[Any] = column_or_1d(collected(y), warn=True)
        assert_all_finite(labels, input_name="y")
        check_classification_targets(labels)
        if len(labels) != rows:
            raise ValueError(f"y has {len(labels)} values, but X has {rows} rows")
        return labels

    def _learn_classes(self, y: Any, rows: int) -> Integers:
        """Sets `classes_`, and gives each row's position among them."""
        self.classes_, codes = np.unique(self._labels(y, rows), return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError(f"y must have at least 2 classes, but it has only one class: {self.classes_.tolist()}")
        return codes

    def _weights(self, codes: Integers, sample_weight: Any) -> Floats:
        """Each row's own weight times that of its class."""
        weights = per_row(1 if sample_weight is None else sample_weight, "sample_weight", len(codes))
        if self.class_weight is None:
            return weights
        of_class: Floats = compute_class_weight(
            self.class_weight, classes=self.classes_, y=self.classes_[codes], sample_weight=weights
        )
        # "balanced" gives an infinite weight to a class whose rows are all absent.
        return np.multiply(weights, of_class[codes], out=np.zeros(len(codes)), where=weights != 0)
