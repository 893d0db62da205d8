"""The cascade as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from shoalcast.core.arrays import Floats
from shoalcast.core.errors import ShoalcastError
from shoalcast.learners.catalogue import fit_learner


class DeepForestClassifier(ClassifierMixin, BaseEstimator):
    """For two classes. The parameters are those of the learner `deep_forest`, and the fitted model is `cascade_`."""

    def __init__(
        self,
        *,
        trees: int = 100,
        forests: int = 2,
        layers: int = 4,
        depth: int | None = 10,
        min_leaf: int = 5,
        column_share: float | str = "sqrt",
        random_state: Any = None,
    ) -> None:
        self.trees = trees
        self.forests = forests
        self.layers = layers
        self.depth = depth
        self.min_leaf = min_leaf
        self.column_share = column_share
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = True
        return tags

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        """No row's class vector comes from trees that saw its group."""
        rows, labels = validate_data(self, X, y, dtype=np.float32, ensure_all_finite="allow-nan")
        check_classification_targets(labels)
        self.classes_, high = np.unique(labels, return_inverse=True)
        if len(self.classes_) > 2:
            raise ValueError("Only binary classification is supported. For more classes, use OneVsRestClassifier.")
        params = self.get_params()
        seed = check_random_state(params.pop("random_state")).randint(2**31 - 1)
        weight, group = (None if values is None else np.asarray(values) for values in (sample_weight, groups))
        try:
            self.cascade_ = fit_learner(
                "deep_forest", rows, high == 1, weight=weight, groups=group, params=params, seed=seed
            )
        except ShoalcastError as error:
            raise ValueError(str(error)) from error
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float32, ensure_all_finite="allow-nan", reset=False)
        chance = self.cascade_.predict(rows)
        return np.column_stack([1 - chance, chance])

    def predict(self, X: ArrayLike) -> np.ndarray:
        likelier = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likelier]
