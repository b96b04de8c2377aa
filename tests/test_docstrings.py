"""`help` and an editor's pop-up are enough to use anything public."""

import dataclasses
import inspect
import re
import typing

import pytest

import ceptron

MODULES = [ceptron, *filter(inspect.ismodule, (getattr(ceptron, name) for name in dir(ceptron)))]


def is_ours(thing):
    return getattr(thing, "__module__", "").startswith("ceptron.")


def public_things():
    """The public names, their methods and properties, and the same for the classes they return."""
    found = {}

    def visit(name, thing):
        if not is_ours(thing) or thing in found:
            return
        found[thing] = name
        if inspect.isclass(thing):
            for member in dir(thing):
                if not member.startswith("_"):
                    visit(f"{name}.{member}", function_of(thing, member))
        else:
            returned = thing.__annotations__.get("return")
            for kind in (returned, *typing.get_args(returned)):
                if inspect.isclass(kind):
                    visit(kind.__name__, kind)

    for module in MODULES:
        for name in module.__all__:
            visit(f"{module.__name__}.{name}".removeprefix("ceptron."), getattr(module, name))
    return {name: thing for thing, name in found.items()}


def function_of(owner, name):
    member = getattr(owner, name, None)
    member = member.fget if isinstance(member, property) else member
    return inspect.unwrap(member) if inspect.isfunction(member) else None


def arguments(thing):
    """The named ones of a function or a class. Those of a result are its fields."""
    if inspect.isclass(thing) and issubclass(thing, BaseException):
        return set()
    return {
        name
        for name, parameter in inspect.signature(thing).parameters.items()
        if name != "self" and not name.startswith("_") and parameter.kind != parameter.VAR_KEYWORD
    }


def described(docstring):
    """The names with an entry `name : type` of NumPy's style, or quoted in a one-line docstring."""
    if "\n" not in docstring:
        return set(re.findall(r"`(\w+)`", docstring))
    entries = re.findall(r"^(\w+(?:, \w+)*)(?: : .+)?$", docstring, re.MULTILINE)
    return {name for entry in entries for name in entry.split(", ")}


def lacking(thing):
    docstring = inspect.cleandoc(thing.__doc__ or "")
    generated = dataclasses.is_dataclass(thing) and docstring.startswith(f"{thing.__name__}(")
    if not docstring or generated:
        return ["a docstring"]
    return sorted(arguments(thing) - described(docstring))


PUBLIC = public_things()


@pytest.mark.parametrize("name", sorted(PUBLIC))
def test_the_docstring_describes_each_argument(name):
    assert not lacking(PUBLIC[name])


def test_the_search_reaches_methods_properties_and_results():
    assert {
        "MLPClassifier.fit",
        "MLPClassifier.partial_fit",
        "MLPClassifier.coefs_",
        "solvers.Adam",
        "Drift.plot",
        "Score",
    } <= PUBLIC.keys()


def test_an_argument_that_is_only_mentioned_is_not_described():
    def example(X, y, rate):
        """Fit `X` at some rate.

        Parameters
        ----------
        X, y : array
        """

    assert lacking(example) == ["rate"]
