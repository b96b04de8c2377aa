"""The linear members. The best of them is the baseline that every score is printed beside."""

from dataclasses import replace

import numpy as np

from ceptron.model.target import Target
from ceptron.preprocessing.columns import network_inputs
from ceptron.preprocessing.encoder import Encoder
from ceptron.training.ensemble.inputs import FEW_OTHERS, Inputs
from ceptron.training.ensemble.members import MemberSpec
from ceptron.training.ensemble.recordings import CHOICES, chosen_columns
from ceptron.training.ensemble.spectrum import Spectrum
from ceptron.training.linear.member import SolvedSpec
from ceptron.training.linear.views import View, ViewStack

MOST_OUTPUTS = 128
MOST_WIDTH = 800  # of a view; an eigendecomposition takes its cube in time
NARROW = 200  # a view this wide is cheap
SPECTRAL_WIDTH = 64
BAND_WORK = 1500  # rows x outputs; with more rows, little is gained by leaving channels out


def linear_specs(inputs: Inputs, target: Target) -> list[MemberSpec | SolvedSpec]:
    """Least squares in closed form; and by descent, where that is not the whole answer.

    Amounts often grow by factors, so they also get a model that is linear in their logarithm.
    """
    if target.width > MOST_OUTPUTS:
        return [_descended(inputs)]
    if inputs.spectrum is not None:
        solved = _solved_on_spectrum(inputs, inputs.spectrum, target.width)
    elif inputs.recordings:
        solved = _solved_on_recordings(inputs)
    else:
        solved = _solved_on_table(inputs, target)
    least_squares = (target.activation, target.loss) == ("identity", "squared_error")
    widest = max(stack.width for stack in solved.stacks)
    complete = len(solved.rows) == inputs.n_rows and widest < MOST_WIDTH
    specs: list[MemberSpec | SolvedSpec] = [solved]
    if not inputs.only_spectra and not (least_squares and complete):
        specs.insert(0, _descended(inputs))
    from_zero = target.activation == "exp" and target.bounds == (0, np.inf)
    if from_zero or (target.activation == "identity" and target.amounts and all(target.amounts)):
        specs.append(replace(solved, stacks=solved.stacks[:1], prior=0.1, logarithmic=True))
    return specs


def _descended(inputs: Inputs) -> MemberSpec:
    """It minimises the model's own loss: for classes, it is logistic regression."""
    spec = MemberSpec("linear", inputs.plain, (), (), inputs.epochs(6, 250), inputs.batch_size)
    alpha = inputs.batch_size / inputs.n_rows
    return replace(spec, dropout=0, weight_decay=0, alpha=alpha, prior=0.1, baseline=True)


def _solved_on_table(inputs: Inputs, target: Target) -> SolvedSpec:
    """Standardised numbers can be exactly right, and softly clipped ones resist outliers."""
    width = inputs.profile.width + sum(part.width for part in inputs.indicators)
    if inputs.steps is not None:
        scalings = {"as told": network_inputs(inputs.stepped, inputs.steps)}
    elif target.labels.task != "regression":
        scalings = {"robust": [inputs.robust.x]}
    elif width > NARROW:
        scalings = {"standard": [inputs.standard.x]}
    else:
        scalings = {"standard": [inputs.standard.x], "robust": [inputs.robust.x]}
    encoder = Encoder(*(part for parts in scalings.values() for part in parts), *inputs.indicators)
    x = _encoded(inputs, encoder)
    edges = np.cumsum([0, *(sum(part.width for part in own) for own in scalings.values())])
    shared = np.arange(edges[-1], x.shape[1])
    views = [
        View.of(name, x, np.append(np.arange(first, end), shared), MOST_WIDTH)
        for name, first, end in zip(scalings, edges, edges[1:], strict=False)
    ]
    return SolvedSpec(encoder, inputs.profile.table, inputs.linear_rows, [ViewStack(views)])


def _solved_on_spectrum(inputs: Inputs, spectrum: Spectrum, outputs: int) -> SolvedSpec:
    x = _encoded(inputs, spectrum.linear_encoder)
    others = np.arange(sum(source.width for source in spectrum.sources), x.shape[1])
    few_others = View.of("", x, others, FEW_OTHERS)

    def stacked(views: list[View], beside: View, pls: bool = True) -> ViewStack:
        """Other columns may help or only add noise, so each view is tried with and without."""
        if beside.width:
            views = [*views, *(view.beside(beside) for view in views)]
        return ViewStack(views, pls)

    stacks = [stacked(spectrum.whole_views(SPECTRAL_WIDTH), few_others)]
    if spectrum.choose:
        most = SPECTRAL_WIDTH if inputs.only_spectra else MOST_WIDTH // 2
        stacks.append(stacked([spectrum.standard_view(most)], View.of("", x, others, most)))
    if len(x) * outputs <= BAND_WORK and (bands := spectrum.band_views()):
        stacks.append(stacked(bands, few_others, pls=False))
    return SolvedSpec(
        spectrum.linear_encoder, inputs.profile.table, inputs.linear_rows, stacks, prior=3.0
    )


def _solved_on_recordings(inputs: Inputs) -> SolvedSpec:
    features = inputs.standard
    encoder = Encoder(features.x)
    x = _encoded(inputs, encoder)
    views = [View.of(name, x, chosen_columns(features, name), NARROW) for name in CHOICES]
    stacks = [ViewStack([view]) for view in views]
    return SolvedSpec(encoder, inputs.profile.table, inputs.linear_rows, stacks, prior=2.0)


def _encoded(inputs: Inputs, encoder: Encoder) -> np.ndarray:
    """Without the target statistics, which each fold has its own of."""
    x = encoder(inputs.profile.table.cells(inputs.linear_rows).astype(float, copy=False))
    return x[:, : encoder.width - sum(part.width for part in inputs.statistics)]
