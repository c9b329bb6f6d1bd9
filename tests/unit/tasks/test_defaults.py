from foldwise.tasks.registry import get_task


def test_the_full_grid_has_no_restrictions():
    assert get_task("regression").defaults.full_grid == {
        "feature_sets": ["all"],
        "imputers": ["mean", "distribution", "knn", "iterative", "label_conditional", "native"],
        "resamplers": ["none", "log_target"],
        "models": ["linear", "random_forest", "extra_trees", "xgboost", "lightgbm"],
    }


def test_the_default_grid_restricts_every_resampler_to_its_imputers_and_three_models():
    models = ["logistic", "extra_trees", "lightgbm"]
    assert get_task("classification").defaults.default_grid["resamplers"] == [
        "none",
        {"method": "class_weight", "only": {"imputers": ["mean"], "models": models}},
        {"method": "smote", "only": {"imputers": ["mean", "iterative"], "models": models}},
    ]
