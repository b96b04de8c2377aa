"""`help` describes each setting of a solver or a hint, inherited ones too, with its default."""

import ast
import inspect
import re

import pytest

from ceptron import hints, solvers

KINDS = [getattr(module, name) for module in (solvers, hints) for name in module.__all__]


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)
def test_each_argument_is_described_with_its_default(kind):
    described = dict(re.findall(r"^(\w+) : (.*)", inspect.getdoc(kind), re.MULTILINE))
    parameters = inspect.signature(kind).parameters
    assert set(described) == set(parameters)
    for name, parameter in parameters.items():
        if parameter.default is None:
            assert described[name].endswith("optional"), name
        elif parameter.default is not parameter.empty:
            assert ast.literal_eval(described[name].split("default=")[1]) == parameter.default, name
