"""Rules of the design that no behaviour would show to be broken, checked on the source."""

import ast
import inspect
import re
from pathlib import Path

import pytest

import ceptron
from ceptron import diagnostics, preprocessing, selection, solvers, workflow
from ceptron.workflow.settings import SETTINGS, own_name

SOURCE = Path(ceptron.__file__).parent
FLAG = re.compile(r"(?<![\w-])--[a-z]")
OWN_FILES = re.compile(r"recordings|logs|spectr|pretreat")  # of one kind, which need not ask
QUESTION = re.compile(
    r"\.(of_recordings|recordings|channels)\b(?![.\[(])|are_recordings\(|isinstance\(\w*kind"
)


@pytest.fixture(scope="module")
def trees():
    return {
        path.relative_to(SOURCE).as_posix(): ast.parse(path.read_text(encoding="utf-8"))
        for path in sorted(SOURCE.rglob("*.py"))
    }


def strings(tree):
    nodes = (node for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return [node.value for node in nodes if isinstance(node.value, str)]


def asks_the_kind(tree):
    """By a condition, or by naming the class of one."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id in ("Recordings", "Logs", "Spectra"):
            return True
        condition = node.test if isinstance(node, ast.If | ast.IfExp) else None
        condition = node if isinstance(node, ast.BoolOp | ast.Compare) else condition
        if condition and QUESTION.search(ast.unparse(condition)):
            return True
    return False


def test_fewer_than_ten_files_ask_which_kind_of_input_they_have(trees):
    asking = [at for at, tree in trees.items() if asks_the_kind(tree) and not OWN_FILES.search(at)]
    assert "training/ensemble/recipe.py" in asking
    assert len(asking) < 10, asking


def test_only_the_command_spells_a_flag(trees):
    spelling = {at for at, tree in trees.items() if any(map(FLAG.search, strings(tree)))}
    assert {at.partition("/")[0] for at in spelling} == {"cli"}


def public_keywords():
    modules = (ceptron, diagnostics, preprocessing, selection, solvers, workflow)
    things = [getattr(module, name) for module in modules for name in module.__all__]
    results = [
        inspect.get_annotations(one).get("return") for one in filter(inspect.isfunction, things)
    ]
    for owner in filter(inspect.isclass, things + results):
        things += [own for _, own in inspect.getmembers(owner, inspect.isfunction)]
    things = [one for one in things if callable(one) and not issubclass(type(one), BaseException)]
    return {name for one in things for name in inspect.signature(one).parameters}


def test_a_remedy_names_only_settings_that_exist(trees):
    named = {
        name: at
        for at, tree in trees.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and " " in node.value
        for name in re.findall(r"(?<![{$%])\{([a-zA-Z_]+)\}", node.value)
        if not at.startswith("export/c/")
    }
    assert len(named) > 60
    known = public_keywords() | {"port", "folder"}  # those two are flags of the app alone
    assert {
        one: at for one, at in named.items() if {one, own_name(one)}.isdisjoint({*known, *SETTINGS})
    } == {}
