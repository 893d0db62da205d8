"""The boosting libraries, behind one vocabulary of parameters.

They run on one thread. Their sums then never depend on the machine's cores, and OpenMP never spins while other work
waits. They release the interpreter, so use the cores by running several fits in threads.
"""

from types import ModuleType

import numpy as np

from shoalcast.core.errors import ShoalcastError
from shoalcast.core.extras import import_extra
from shoalcast.learners.conversions import from_catboost, from_lightgbm, from_xgboost
from shoalcast.learners.training_set import Params, TrainingSet, varying_columns
from shoalcast.learners.trees import Trees


def import_lightgbm() -> ModuleType:
    try:
        import lightgbm
    except OSError as error:
        raise ShoalcastError(
            f"LightGBM could not be loaded: {error}. Install the OpenMP runtime (`apt install libgomp1`, "
            "`dnf install libgomp` or `brew install libomp`), or choose another learner."
        ) from error
    return lightgbm


def fit_lightgbm(data: TrainingSet, params: Params) -> Trees:
    lightgbm = import_lightgbm()
    settings = {
        "objective": "cross_entropy" if data.classify else "regression",
        "learning_rate": params["rate"],
        "num_leaves": params["leaves"] or min(2 ** (params["depth"] or 17), len(data.y) + 1, 2**17),
        "max_depth": params["depth"] or -1,
        "min_data_in_leaf": data.rows_for(params["min_leaf"]),
        "bagging_fraction": data.sampled(params["row_share"]),
        "bagging_freq": 1,
        "feature_fraction": params["column_share"],
        "lambda_l2": params["l2"],
        "max_bin": params["bins"],
        "seed": data.seed,
        "deterministic": True,
        "force_col_wise": True,  # Left alone, LightGBM picks a method by timing both.
        "feature_pre_filter": False,  # Or the binned rows could not serve another leaf size.
        "num_threads": 1,
        "verbosity": -1,
    }
    rows = data.once(("lightgbm", params["bins"]), lambda: lightgbm.Dataset(data.X, data.y, weight=data.weight))
    return from_lightgbm(lightgbm.train(settings, rows, params["trees"], keep_training_booster=True))


def fit_xgboost(data: TrainingSet, params: Params) -> Trees:
    import xgboost

    mean = data.mean
    settings = {
        "objective": "binary:logistic" if data.classify else "reg:squarederror",
        "base_score": mean,
        "tree_method": "hist",
        "grow_policy": "lossguide" if params["leaves"] else "depthwise",
        "eta": params["rate"],
        "max_leaves": params["leaves"] or 0,
        "max_depth": params["depth"] or (0 if params["leaves"] else len(data.y)),
        # XGBoost sizes a leaf by its sum of second derivatives, which start at p (1 - p) a record.
        "min_child_weight": params["min_leaf"] * (mean * (1 - mean) if data.classify else 1),
        "subsample": params["row_share"],
        "colsample_bytree": params["column_share"],
        "lambda": params["l2"],
        "max_bin": params["bins"],
        "seed": data.seed,
        "nthread": 1,
    }
    rows = data.once(
        ("xgboost", params["bins"]),
        lambda: xgboost.QuantileDMatrix(data.X, data.y, weight=data.weight, max_bin=params["bins"], nthread=1),
    )
    return from_xgboost(xgboost.train(settings, rows, params["trees"]))


def import_catboost() -> ModuleType:
    return import_extra("catboost", "study", "The learner catboost")


def fit_catboost(data: TrainingSet, params: Params) -> Trees:
    catboost, mean = import_catboost(), data.mean
    base = np.log(mean / (1 - mean)) if data.classify else mean
    if np.ptp(data.y) == 0 or not len(varying_columns(data.X)):
        return Trees.join([], data.X.shape[1], base=base, logistic=data.classify)  # CatBoost refuses these.
    settings = {
        "loss_function": "CrossEntropy" if data.classify else "RMSE",
        "iterations": params["trees"],
        "learning_rate": params["rate"],
        "depth": params["depth"],
        "l2_leaf_reg": params["l2"],
        "subsample": data.sampled(params["row_share"]),
        "rsm": params["column_share"],
        "border_count": params["bins"] - 1,
        "bootstrap_type": "Bernoulli",
        "boost_from_average": True,
        "leaf_estimation_iterations": 1,  # Left alone, it depends on the number of trees.
        "random_seed": data.seed,
        "thread_count": 1,
        "logging_level": "Silent",
        "allow_writing_files": False,
    }
    rows = catboost.Pool(data.X, data.y, weight=data.weight, thread_count=1)
    return from_catboost(catboost.CatBoost(settings).fit(rows))
