import numpy as np
import pytest

from ceptron import CeptronError, MLPClassifier
from ceptron.base.losses import LOSS_ARGUMENTS

QUICK = {"solver": "adam", "learning_rate_init": 0.01, "max_iter": 40, "tol": 0, "random_state": 0}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("hidden_layer_sizes", value) for value in (0, (4, -1), 2.5, "wide")],
        *[("activation", value) for value in ("swish", ["relu", "relu", "relu"])],
        *[("alpha", value) for value in (-1, np.nan, np.inf, "small")],
        *[
            (name, 0)
            for name in (
                "batch_size",
                "max_iter",
                "learning_rate_init",
                "n_jobs",
                "time_limit",
                "n_init",
            )
        ],
        *[(name, 1.0) for name in ("dropout", "validation_fraction")],
        *[
            (name, "x")
            for name in (
                "solver",
                "loss",
                "preprocessing",
                "class_weight",
                "early_stopping",
                "bounds",
            )
        ],
        ("bounds", (0, 1)),
        ("random_state", -1),
        ("validation_fraction", 0.2),
    ],
)
def test_a_bad_setting_is_named(blobs, name, value):
    with pytest.raises(CeptronError, match=name) as refusal:
        MLPClassifier(**QUICK | {name: value}).fit(*blobs)
    assert name in refusal.value.notice.remedy.settings  # so that the command shows its flag


@pytest.mark.parametrize(
    "change", [{"hidden_layer_sizes": 3}, {"activation": "tanh"}, {"preprocessing": None}]
)
def test_warm_start_refuses_to_change_the_network(blobs, change):
    model = MLPClassifier(warm_start=True, **QUICK).fit(*blobs)
    with pytest.raises(CeptronError, match="cannot change") as refusal:
        model.set_params(**change).fit(*blobs)
    assert refusal.value.notice.remedy.settings.keys() == change.keys()


@pytest.mark.parametrize("own", LOSS_ARGUMENTS.values(), ids=lambda own: own.name)
def test_the_estimators_take_and_describe_each_loss_s_own_argument(own):
    assert MLPClassifier().get_params()[own.name] == own.default
    assert f"{own.name} : float, default={own.default}" in MLPClassifier.__doc__
