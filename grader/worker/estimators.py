"""scikit-learn's estimators: what each was trained on, which it does not keep, and what its options mean."""

import copy
import functools
import inspect
import re
import sys
import threading
from typing import Any
from weakref import WeakKeyDictionary

from grader.evidence.models import LINEAR
from grader.worker.hooks import ImportWatch

_FAMILIES = {
    "LinearRegression": LINEAR,
    "LogisticRegression": "binomial/logit",
    "PoissonRegressor": "poisson/log",
    "GammaRegressor": "gamma/log",
}
# These say how to compute, not what to compute.
_MECHANICS = {"random_state", "n_jobs", "verbose", "copy", "copy_X", "max_iter", "tol", "solver", "memory"}

_training: WeakKeyDictionary[Any, tuple[Any, Any, Any]] = WeakKeyDictionary()
_in_ensemble = threading.local()


@functools.cache
def watch_fits() -> None:
    """From now on, remember each estimator's training data. It may be called again, and before sklearn is imported."""
    ImportWatch({"sklearn.base": _watch_new_estimators}).start()


def is_estimator(obj: object) -> bool:
    base = getattr(sys.modules.get("sklearn.base"), "BaseEstimator", None)
    return base is not None and isinstance(obj, base)


def training_data(estimator: Any) -> tuple[Any, Any, Any] | None:
    """The X, y and sample weights of its last fit."""
    return _training.get(estimator)


def is_fitted(estimator: Any) -> bool:
    last = final_step(estimator)
    return estimator in _training or any(name.endswith("_") and not name.startswith("_") for name in vars(last))


def final_step(estimator: Any) -> Any:
    return final_step(estimator.steps[-1][1]) if hasattr(estimator, "steps") else estimator


def transformed(estimator: Any, features: Any) -> Any:
    """The features as the final step receives them."""
    if not hasattr(estimator, "steps"):
        return features
    for _, step in estimator.steps[:-1]:
        features = step.transform(features) if hasattr(step, "transform") else features
    return transformed(estimator.steps[-1][1], features)


def family_of(estimator: Any) -> str:
    last = final_step(estimator)
    name = type(last).__name__
    return name if len(getattr(last, "classes_", ())) > 2 else _FAMILIES.get(name, name)


def is_penalised(estimator: Any) -> bool:
    last = final_step(estimator)
    if not isinstance(getattr(last, "C", "deprecated"), str):  # Newer releases take `alpha` in its place.
        return getattr(last, "penalty", "l2") not in (None, "none") and bool(last.C < 1e4)
    return bool(getattr(last, "alpha", 0))


def settings_of(estimator: Any) -> tuple[tuple[str, str], ...]:
    """The options of its final step that are not at their defaults."""
    return tuple(sorted(_options(final_step(estimator)).items()))


def earlier_steps(estimator: Any) -> str:
    return "; ".join(_describe(step) for _, step in getattr(estimator, "steps", [])[:-1])


def _options(estimator: Any) -> dict[str, str]:
    defaults = inspect.signature(type(estimator).__init__).parameters
    options = {}
    for name, value in estimator.get_params(deep=False).items():
        described = _describe([step[1:] for step in value] if name in ("steps", "transformers") else value)
        if name not in _MECHANICS and (name not in defaults or described != _describe(defaults[name].default)):
            options[name] = described
    return options


def _describe(value: Any) -> str:
    if is_estimator(value):
        return f"{type(value).__name__}{sorted(_options(value).items())}"
    if hasattr(value, "tolist") and not isinstance(value, type):
        value = value.tolist()
    if isinstance(value, dict):
        return str(sorted((str(key), _describe(item)) for key, item in value.items()))
    if isinstance(value, list | tuple | range):
        return str([_describe(item) for item in value[:1000]])
    if isinstance(value, int | float):
        return f"{value:.9g}"
    return re.sub(r" at 0x\w+", "", str(getattr(value, "__name__", value)))


def _watch_new_estimators(base: Any) -> None:
    """Wrap a class's `fit` when it is first instantiated, since most classes are imported later, or never."""

    def new(cls: type, *args: Any, **kwargs: Any) -> Any:
        fit = inspect.getattr_static(cls, "fit", None)
        if inspect.isfunction(fit) and not hasattr(fit, "remembers_training"):
            cls.fit = _remembering(fit)  # type: ignore[attr-defined]
        return super(base.BaseEstimator, cls).__new__(cls)

    base.BaseEstimator.__new__ = staticmethod(new)


def _remembering(fit: Any) -> Any:
    @functools.wraps(fit)
    def remembering_fit(self: Any, *args: Any, **kwargs: Any) -> Any:
        if getattr(_in_ensemble, "active", False):
            return fit(self, *args, **kwargs)
        given = dict(zip(("X", "y", "sample_weight"), args, strict=False)) | kwargs
        data = tuple(copy.copy(given.get(name)) for name in ("X", "y", "sample_weight"))
        _in_ensemble.active = hasattr(self, "n_estimators")  # Else each of its trees would keep a copy.
        try:
            result = fit(self, *args, **kwargs)
        finally:
            _in_ensemble.active = False
        _training[self] = (data[0], data[1], data[2])
        return result

    remembering_fit.remembers_training = True  # type: ignore[attr-defined]
    return remembering_fit
