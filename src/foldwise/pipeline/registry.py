"""Every built-in method, by its name in the config.

One entry here adds a method to the config, the grid and the report. `foldwise.pipeline.specs` documents the fields.
"""

from collections.abc import Mapping

from foldwise.config.raw_columns import request_panel_columns, request_within_columns
from foldwise.pipeline.adjustments import (
    adjust_lightgbm,
    adjust_logistic,
    adjust_random_forest,
    adjust_ridge,
    adjust_svm,
)
from foldwise.pipeline.specs import (
    PASSTHROUGH,
    ClassifierSpec,
    ModelSpec,
    Params,
    PhaseSpec,
    RegressorSpec,
    StepSpec,
    make_range,
)
from foldwise.tasks.base import CLASSIFICATION, REGRESSION

FEATURE_SETS = {
    "all": StepSpec(
        description="uses the columns unchanged",
        path=PASSTHROUGH,
        complexity=1,
    ),
    "select": StepSpec(
        description="keeps only the most predictive columns",
        path="foldwise.steps.feature_sets.ColumnSelector",
        complexity=0,
    ),
    "pairs": StepSpec(
        description="adds ratios, differences and products of two columns",
        path="foldwise.steps.feature_sets.PairFeatures",
        complexity=2,
    ),
}

IMPUTERS = {
    "mean": StepSpec(
        description="imputes the column's mean or its most frequent value",
        path="foldwise.steps.imputers.MeanImputer",
        complexity=0,
    ),
    "median": StepSpec(
        description="imputes the column's median or its most frequent value",
        path="foldwise.steps.imputers.MedianImputer",
        complexity=0,
    ),
    "constant": StepSpec(
        description="replaces every missing value with a constant marker",
        path="foldwise.steps.imputers.ConstantImputer",
        complexity=0,
    ),
    "distribution": StepSpec(
        description="imputes a random draw from the column's observed values",
        path="foldwise.steps.imputers.DistributionImputer",
        complexity=1,
    ),
    "label_conditional": StepSpec(
        description="imputes a training row with draws from rows that have a similar target",
        path="foldwise.steps.imputers.LabelConditionalImputer",
    ),
    "knn": StepSpec(
        description="imputes from the nearest neighbours of the row",
        path="foldwise.steps.multivariate.NeighbourImputer",
        stores_rows=True,
    ),
    "iterative": StepSpec(
        description="imputes a prediction from the other columns",
        path="foldwise.steps.multivariate.ChainedImputer",
    ),
    "mice": StepSpec(
        description="draws several random imputations, fits a model on each, and averages the models",
        path="foldwise.steps.multiple.MultipleImputer",
        wrapper_path="foldwise.steps.wrappers.Pooled",
        complexity=4,
    ),
    "missforest": StepSpec(
        description="imputes a random forest's prediction",
        path="foldwise.steps.missforest.ForestImputer",
        complexity=4,
    ),
    "boosted": StepSpec(
        description="imputes LightGBM's prediction from the other columns",
        path="foldwise.steps.boosted.BoostedImputer",
        complexity=4,
    ),
    "auto": StepSpec(
        description="applies discovered rules, then blends methods per column by their error on masked values",
        path="foldwise.steps.auto.AutoImputer",
        stores_rows=True,
        complexity=4,
    ),
    "complete_case": StepSpec(
        description="trains only on the rows without missing values",
        path="foldwise.steps.imputers.CompleteCaseImputer",
        wrapper_path="foldwise.steps.wrappers.CompleteRows",
        complexity=1,
    ),
    "per_column": StepSpec(
        description="imputes each column with a separate strategy",
        path="foldwise.steps.imputers.PerColumnImputer",
        request_raw_columns=request_within_columns,
        complexity=1,
    ),
    "group_mean": StepSpec(
        description="imputes the mean or the most frequent value of the row's group",
        path="foldwise.steps.panel.GroupMeanImputer",
        request_raw_columns=request_panel_columns,
        stores_rows=True,
        complexity=2,
    ),
    "locf": StepSpec(
        description="carries the group's last observed value forward",
        path="foldwise.steps.panel.LastValueImputer",
        request_raw_columns=request_panel_columns,
        stores_rows=True,
        complexity=2,
    ),
    "interpolate": StepSpec(
        description="extends the trend of the group's last observed values",
        path="foldwise.steps.panel.InterpolationImputer",
        request_raw_columns=request_panel_columns,
        stores_rows=True,
        complexity=3,
    ),
    "native": StepSpec(
        description="passes missing values on to the model",
        path="foldwise.steps.imputers.NativeImputer",
        preserves_missing=True,
        complexity=0,
    ),
}

RESAMPLERS = {
    "none": StepSpec(
        description="leaves the training rows unchanged",
        path=PASSTHROUGH,
        accepts_missing=True,
        complexity=0,
    ),
    "class_weight": StepSpec(
        description="gives the rows of minority classes more weight",
        path="foldwise.steps.weighting.ClassWeighted",
        task=CLASSIFICATION,
        accepts_missing=True,
        complexity=1,
    ),
    "random_over": StepSpec(
        description="repeats rows of the minority classes",
        path="foldwise.steps.weighting.RandomOverWeighted",
        task=CLASSIFICATION,
        accepts_missing=True,
        complexity=1,
    ),
    "random_under": StepSpec(
        description="drops rows of the majority classes",
        path="foldwise.steps.resamplers.RandomUnder",
        task=CLASSIFICATION,
        accepts_missing=True,
        complexity=1,
    ),
    "smote": StepSpec(
        description="generates synthetic rows of the minority classes",
        path="foldwise.steps.resamplers.Smote",
        task=CLASSIFICATION,
    ),
    "borderline_smote": StepSpec(
        description="generates synthetic rows of the minority classes near the class boundary",
        path="foldwise.steps.resamplers.BorderlineSmote",
        task=CLASSIFICATION,
    ),
    "adasyn": StepSpec(
        description="generates synthetic rows of the minority classes, mostly where the classes overlap",
        path="foldwise.steps.resamplers.Adasyn",
        task=CLASSIFICATION,
    ),
    "smote_enn": StepSpec(
        description="generates synthetic rows of the minority classes, and drops rows whose neighbours disagree",
        path="foldwise.steps.resamplers.SmoteEnn",
        task=CLASSIFICATION,
    ),
    "log_target": StepSpec(
        description="fits the logarithm of the target",
        path="foldwise.steps.regressors.LogTarget",
        task=REGRESSION,
        accepts_missing=True,
        complexity=1,
    ),
}

# The defaults and search spaces that a model's classifier and regressor share.
SVM_DEFAULTS: Params = {"max_rows": 4_000}
SVM_SPACE = {"C": make_range(1e-2, 1e2)}

FOREST_DEFAULTS: Params = {"n_estimators": 100, "encoding": "ordinal", "max_rows": 100_000}
RANDOM_FOREST_DEFAULTS = FOREST_DEFAULTS | {"min_samples_leaf": 2, "max_samples": 0.4}
# A fully grown tree on all rows ignores their weights. A bootstrap sample is drawn by weight.
WEIGHTED_EXTRA_TREES_DEFAULTS: Params = {"bootstrap": True}
FOREST_SPACE = {"min_samples_leaf": make_range(1, 20), "max_features": make_range(0.05, 0.8)}

ADABOOST_DEFAULTS: Params = {"n_estimators": 100, "learning_rate": 0.5}
ADABOOST_SPACE = {"n_estimators": make_range(30, 400), "learning_rate": make_range(0.05, 1.5)}

MLP_DEFAULTS: Params = {"hidden_layer_sizes": [64], "alpha": 0.3, "learning_rate_init": 0.003, "max_iter": 60}
MLP_SPACE = {"alpha": make_range(1e-3, 10.0), "hidden_layer_sizes": [[32], [64], [128], [64, 32]]}

BOOSTER_SPACE = {
    "n_estimators": make_range(40, 500),
    "learning_rate": make_range(0.02, 0.3),
    "colsample_bytree": make_range(0.2, 1.0, log=False),
    "reg_lambda": make_range(0.1, 50.0),
}
XGBOOST_SPACE = BOOSTER_SPACE | {"max_depth": make_range(2, 8, log=False), "min_child_weight": make_range(0.5, 20.0)}
XGBOOST_DEFAULTS: Params = {
    "n_estimators": 60,
    "max_depth": 4,
    "learning_rate": 0.25,
    "colsample_bytree": 0.5,
    "reg_lambda": 20,
    "reg_alpha": 3,
    "n_jobs": 1,
}
LIGHTGBM_SPACE = BOOSTER_SPACE | {"num_leaves": make_range(3, 64), "min_child_samples": make_range(5, 100)}
LIGHTGBM_DEFAULTS: Params = {
    "n_estimators": 100,
    "num_leaves": 24,
    "learning_rate": 0.15,
    "colsample_bytree": 0.4,
    "reg_lambda": 3,
    "min_child_samples": 5,
    "min_split_gain": 0.7,
    "n_jobs": 1,
    "verbose": -1,
    "deterministic": True,
    "is_enable_sparse": False,
}

MODELS = {
    "logistic": ModelSpec(
        description="is a linear model: a weighted sum of the columns",
        estimators=[
            ClassifierSpec(
                "sklearn.linear_model.LogisticRegression",
                # The default solver stops further from the optimum, and needs more iterations with more rows.
                defaults={"C": 0.1, "max_iter": 300, "solver": "newton-cg"},
                search_space={"C": make_range(1e-3, 1e2)},
                adjust=adjust_logistic,
            ),
            RegressorSpec(
                "sklearn.linear_model.RidgeCV",
                defaults={"alphas": [0.01, 0.1, 1, 3, 10, 30, 100, 300, 1000, 10_000]},
                adjust=adjust_ridge,
            ),
        ],
        scaling="centred",  # halves the solver's iterations
        explainer="linear",
        complexity=0,
    ),
    "svm": ModelSpec(
        description="is a support vector machine",
        estimators=[
            ClassifierSpec("sklearn.svm.SVC", defaults=SVM_DEFAULTS, search_space=SVM_SPACE, adjust=adjust_svm),
            RegressorSpec("sklearn.svm.SVR", defaults=SVM_DEFAULTS, search_space=SVM_SPACE, adjust=adjust_svm),
        ],
        stores_rows=True,
    ),
    "random_forest": ModelSpec(
        description="averages many decision trees",
        estimators=[
            ClassifierSpec(
                "sklearn.ensemble.RandomForestClassifier",
                defaults=RANDOM_FOREST_DEFAULTS,
                search_space=FOREST_SPACE,
                adjust=adjust_random_forest,
            ),
            RegressorSpec(
                "sklearn.ensemble.RandomForestRegressor",
                defaults=RANDOM_FOREST_DEFAULTS | {"max_features": 0.3},
                search_space=FOREST_SPACE,
                adjust=adjust_random_forest,
            ),
        ],
        accepts_missing=True,
        scaling="none",
        explainer="forest",
        complexity=2,
    ),
    "extra_trees": ModelSpec(
        description="averages many decision trees with random splits",
        estimators=[
            ClassifierSpec(
                "sklearn.ensemble.ExtraTreesClassifier",
                defaults=FOREST_DEFAULTS,
                weighted_defaults=WEIGHTED_EXTRA_TREES_DEFAULTS,
                search_space=FOREST_SPACE,
            ),
            RegressorSpec(
                "sklearn.ensemble.ExtraTreesRegressor",
                defaults=FOREST_DEFAULTS | {"max_features": 0.5, "min_samples_leaf": 2},
                weighted_defaults=WEIGHTED_EXTRA_TREES_DEFAULTS,
                search_space=FOREST_SPACE,
            ),
        ],
        accepts_missing=True,
        scaling="none",
        explainer="forest",
        complexity=2,
    ),
    "adaboost": ModelSpec(
        description="combines many weak learners by adaptive boosting",
        estimators=[
            ClassifierSpec(
                "sklearn.ensemble.AdaBoostClassifier",
                defaults=ADABOOST_DEFAULTS,
                search_space=ADABOOST_SPACE,
            ),
            RegressorSpec(
                "sklearn.ensemble.AdaBoostRegressor",
                defaults=ADABOOST_DEFAULTS,
                search_space=ADABOOST_SPACE,
            ),
        ],
        scaling="none",
    ),
    "mlp": ModelSpec(
        description="is a small neural network",
        estimators=[
            ClassifierSpec("sklearn.neural_network.MLPClassifier", defaults=MLP_DEFAULTS, search_space=MLP_SPACE),
            RegressorSpec("sklearn.neural_network.MLPRegressor", defaults=MLP_DEFAULTS, search_space=MLP_SPACE),
        ],
    ),
    "xgboost": ModelSpec(
        description="sums shallow decision trees, each fitted to the errors of the previous ones",
        estimators=[
            ClassifierSpec("xgboost.XGBClassifier", defaults=XGBOOST_DEFAULTS, search_space=XGBOOST_SPACE),
            RegressorSpec(
                "xgboost.XGBRegressor",
                defaults=XGBOOST_DEFAULTS
                | {"n_estimators": 200, "learning_rate": 0.06, "reg_lambda": 10, "reg_alpha": 1},
                search_space=XGBOOST_SPACE,
            ),
        ],
        accepts_missing=True,
        scaling="none",
        explainer="booster",
        boosting_library="xgboost",
        complexity=2,
    ),
    "lightgbm": ModelSpec(
        description="sums decision trees, each fitted to the errors of the previous ones",
        estimators=[
            ClassifierSpec(
                "lightgbm.LGBMClassifier",
                defaults=LIGHTGBM_DEFAULTS,
                search_space=LIGHTGBM_SPACE,
                adjust=adjust_lightgbm,
            ),
            RegressorSpec(
                "lightgbm.LGBMRegressor",
                defaults=LIGHTGBM_DEFAULTS | {"n_estimators": 250, "learning_rate": 0.06, "min_split_gain": 0.05},
                search_space=LIGHTGBM_SPACE,
                adjust=adjust_lightgbm,
            ),
        ],
        accepts_missing=True,
        scaling="none",
        explainer="booster",
        boosting_library="lightgbm",
        complexity=2,
    ),
    "two_phase": ModelSpec(
        description="first predicts whether an event occurs, and then its class or size",
        estimators=[
            ClassifierSpec("foldwise.steps.classifiers.TwoPhaseClassifier"),
            RegressorSpec("foldwise.steps.regressors.HurdleRegressor"),
        ],
        phases={"gate": PhaseSpec("lightgbm", task=CLASSIFICATION), "reason": PhaseSpec("logistic")},
    ),
}

METHOD_ALIASES = {"linear": "logistic"}

STEPS_BY_AXIS = {"feature_set": FEATURE_SETS, "imputer": IMPUTERS, "resampler": RESAMPLERS}
REGISTRY: dict[str, Mapping[str, StepSpec | ModelSpec]] = {**STEPS_BY_AXIS, "model": MODELS}
