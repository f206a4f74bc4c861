"""The API reference leaves nothing out, and describes nothing that is not there."""

import ast
import inspect
import re

import pytest
from sklearn.base import BaseEstimator, is_regressor

import orepan
from orepan.datasets import load_penguins
from tools import api, members
from tools.docstrings import docstring_of

pytestmark = pytest.mark.no_cover

PUBLIC = [value for page in api.PAGES for value in api.public(page).values()]
CLASSES = [value for value in PUBLIC if inspect.isclass(value)]
ESTIMATORS = [kind for kind in CLASSES if issubclass(kind, BaseEstimator) and kind not in api.BASES]
# They are described on a base class, and it depends on the estimator whether it has them.
NOT_ALWAYS_THERE = {"classes_", "sample_indices_"}


def name_of(value):
    return value.__name__


def test_every_public_package_has_a_page():
    packages = {name for name in dir(orepan) if inspect.ismodule(getattr(orepan, name))}
    assert packages == set(api.PAGES) - {"orepan"}


def test_every_parameter_has_a_type_and_a_meaning():
    lacking = [
        f"{name_of(value)}({name})"
        for value in PUBLIC
        for name, parameter in members.parameters(value).items()
        if not (parameter.type and parameter.meaning)
    ]
    assert not lacking, lacking


def test_no_docstring_names_a_parameter_that_is_gone():
    gone = [
        f"{name_of(value)}({name})"
        for value in PUBLIC
        for name in docstring_of(value).parameters.keys() - members.defaults(value).keys()
    ]
    assert gone == []


def test_a_default_in_a_docstring_is_the_real_one():
    wrong = [
        f"{name_of(value)}({name})"
        for value in PUBLIC
        for name, item in docstring_of(value).parameters.items()
        if (stated := re.search("default=(.+)", item.type))
        and ast.literal_eval(stated[1]) != members.defaults(value)[name]
    ]
    assert wrong == []


def test_every_attribute_and_method_has_a_meaning():
    lacking = []
    for kind in {*CLASSES, *api.BASES, *api.RETURNED}:
        meanings = {name: item.meaning for name, item in members.attributes(kind, api.BASES).items()}
        meanings |= {name: docstring_of(method).summary for name, method in members.methods(kind, api.BASES).items()}
        lacking += [f"{name_of(kind)}.{name}" for name, meaning in meanings.items() if not meaning]
    assert not lacking, sorted(lacking)


def test_everything_has_an_example_that_uses_it():
    assert [name_of(value) for value in PUBLIC if name_of(value) not in docstring_of(value).example] == []


@pytest.fixture(scope="module")
def penguins():
    return load_penguins().dropna().iloc[::10][["island", "bill_length_mm", "body_mass_g", "species"]]


@pytest.mark.parametrize("kind", ESTIMATORS, ids=name_of)
def test_the_attributes_are_those_of_the_fitted_estimator(kind, penguins):
    target = "body_mass_g" if is_regressor(kind()) else "species"
    fitted = kind().fit(penguins.drop(columns=target), penguins[target])
    real = {name for name in [*vars(fitted), *dir(kind)] if re.fullmatch(r"[a-z]\w*_", name)}

    entries = [kind, *(base for base in api.BASES if issubclass(kind, base))]
    described = {name for entry in entries for name in members.attributes(entry, api.BASES) if name.endswith("_")}
    assert real - described == set()
    assert described - real <= NOT_ALWAYS_THERE


def test_an_example_gets_the_imports_that_it_needs():
    assert api.standalone(">>> X = np.ones((2, 1))\n>>> KMeans(1).fit(X)  # doctest: +SKIP").splitlines() == [
        ">>> import numpy as np",
        ">>> from orepan.clustering import KMeans",
        ">>> X = np.ones((2, 1))",
        ">>> KMeans(1).fit(X)",
    ]
    with pytest.raises(NameError, match="Describer"):
        api.standalone(">>> Describer()")
