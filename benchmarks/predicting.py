"""Prediction on one core: 100,000 rows against onnxruntime, one row against scikit-learn."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from common import processor, race, table
from sklearn import neural_network
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from ceptron import from_sklearn

SHAPES = [
    (60, 4, 5),
    (16, 32, 32, 4),
    (64, 100, 10),
    (64, 100, 1),
    (64, 128, 128, 10),
    (128, 256, 256, 256, 10),
]
CALLS = 1000


def session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options)


def save_bare(mlp: object, path: Path) -> None:
    """The layers alone, in float32: no scaling, no blanks, no checks.

    This is the least that onnxruntime could run.
    """
    nodes, constants, last = [], [], "X"
    for n, layer in enumerate(zip(mlp.coefs_, mlp.intercepts_, strict=True)):
        constants += [
            onnx.numpy_helper.from_array(np.float32(a), f"{k}{n}")
            for k, a in zip("wb", layer, strict=True)
        ]
        ending = (
            "Relu" if n < len(mlp.coefs_) - 1 else "Softmax" if mlp.n_outputs_ > 1 else "Identity"
        )
        nodes.append(onnx.helper.make_node("Gemm", [last, f"w{n}", f"b{n}"], [f"z{n}"]))
        nodes.append(onnx.helper.make_node(ending, [f"z{n}"], [last := f"a{n}"]))
    ends = (
        [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None, None])]
        for name in ("X", last)
    )
    graph = onnx.helper.make_graph(nodes, "bare", *ends, constants)
    onnx.save(
        onnx.helper.make_model(
            graph, opset_imports=[onnx.helper.make_opsetid("", 17)], ir_version=8
        ),
        path,
    )


def measure(sizes: tuple[int, ...], folder: Path) -> list[str]:
    rng, classes = np.random.default_rng(0), sizes[-1] > 1
    X = rng.standard_normal((100_000, sizes[0]), np.float32)
    y = X[:2000] @ rng.standard_normal((sizes[0], sizes[-1]))
    mlp = (neural_network.MLPClassifier if classes else neural_network.MLPRegressor)(
        hidden_layer_sizes=sizes[1:-1]
    )
    theirs = make_pipeline(StandardScaler(), mlp.set_params(max_iter=3)).fit(
        X[:2000], y.argmax(1) if classes else y[:, 0]
    )
    ours = from_sklearn(theirs, X[:2000]).set_params(n_jobs=1)
    ours.export(folder / "whole.onnx", unusual=False)
    save_bare(mlp, folder / "bare.onnx")
    whole, bare, row = session(folder / "whole.onnx"), session(folder / "bare.onnx"), X[:1]
    soft = "predict_proba" if classes else "predict"

    def repeated(predict: object) -> object:
        return lambda: [predict(row) for _ in range(CALLS)]

    seconds = race(
        {
            "predict": lambda: ours.predict(X),
            "soft": lambda: getattr(ours, soft)(X),
            "whole": lambda: whole.run(None, {"X": X}),
            "bare": lambda: bare.run(None, {"X": X}),
            "row": repeated(ours.predict),
            "their row": repeated(mlp.predict),  # without its scaler
            "soft row": repeated(getattr(ours, soft)),
            "their soft row": repeated(getattr(mlp, soft)),
        },
        7,
    )[0]
    pairs = [
        ("whole", "predict"),
        ("whole", "soft"),
        ("bare", "predict"),
        ("their row", "row"),
        ("their soft row", "soft row"),
    ]
    ratios = [f"{seconds[peer] / seconds[own]:.2f}" for peer, own in pairs]
    times = f"{seconds['predict'] * 1e3:.0f}", f"{seconds['row'] / CALLS * 1e6:.0f}"
    return ["-".join(map(str, sizes)), times[0], *ratios[:3], times[1], *ratios[3:]]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(processor() + ".\n")
    header = [
        "Network",
        "100,000 rows, ms",
        "× onnxruntime",
        "with `predict_proba`",
        "× its bare layers",
    ]
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        rows = (measure(sizes, Path(folder)) for sizes in SHAPES)
        table([*header, "One row, µs", "× scikit-learn", "with `predict_proba`"], rows)
