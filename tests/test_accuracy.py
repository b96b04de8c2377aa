"""The default model against scikit-learn's MLP, on the real tables that ship with scikit-learn."""

import pytest
from sklearn import datasets, neural_network
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ceptron import MLPClassifier, MLPRegressor


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", ["digits", "diabetes"])
def test_the_default_is_no_worse_than_scikit_learn_s(name):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.5, random_state=0)
    if name == "diabetes":
        ours = MLPRegressor(random_state=0)
        peer = TransformedTargetRegressor(
            neural_network.MLPRegressor(random_state=0), transformer=StandardScaler()
        )
    else:
        ours = MLPClassifier(random_state=0)
        peer = neural_network.MLPClassifier(random_state=0)
    peer = make_pipeline(StandardScaler(), peer)
    assert ours.fit(X, y).score(X_test, y_test) >= peer.fit(X, y).score(X_test, y_test)
