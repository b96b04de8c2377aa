"""The file's schema against the classes that it stores."""

import json
import re
from typing import get_args

import msgspec
import pytest

from ceptron import MLPClassifier
from ceptron.base.primitives import Primitive
from ceptron.storage.container import Container
from ceptron.storage.entries import ENTRIES, stored_fields
from ceptron.storage.schema import NodeEntry


@pytest.mark.parametrize("stored", ENTRIES, ids=lambda kind: kind.__name__)
def test_an_entry_has_a_place_for_each_field(stored):
    assert len(msgspec.structs.fields(ENTRIES[stored])) == len(stored_fields(stored))


def test_every_primitive_can_be_stored():
    entries = get_args(NodeEntry.__annotations__["primitive"])
    assert {entry.stores for entry in entries} == set(get_args(Primitive))


def test_no_private_class_is_named_in_the_file(mixed, tmp_path):
    model = MLPClassifier(4, n_members=4, max_iter=1).fit(mixed.drop("odor"), mixed["odor"])
    model.save(tmp_path / "m")
    text = json.dumps(Container.from_bytes((tmp_path / "m").read_bytes()).tree)
    assert '"lookup"' in text
    assert not set(re.findall(r'"(\w+)"', text)) & {stored.__name__ for stored in ENTRIES}
