"""A tree as a picture: DOT for Graphviz, or SVG that needs nothing."""

from typing import Any

from orepan.errors import OrepanError
from orepan.export.parts import unwrapped
from orepan.trees.forms import TreesForm
from orepan.trees.inspection.describe import Describer
from orepan.trees.inspection.pictures import dot_of, svg_of


def to_dot(model: Any) -> str:
    """Draw a whole tree in Graphviz's DOT language.

    Parameters
    ----------
    model : estimator
        A fitted model of one tree.

    Returns
    -------
    str

    Examples
    --------
    >>> from orepan.trees import CARTClassifier
    >>> to_dot(CARTClassifier().fit([[1], [2], [4], [5]], list("aabb"))).split()[0]
    'digraph'
    """
    return dot_of(_one_tree(model, "DOT"))


def to_svg(model: Any) -> str:
    """Draw a tree as SVG, from left to right. Of a large tree, it draws the nodes that most rows pass.

    Parameters
    ----------
    model : estimator
        A fitted model of one tree.

    Returns
    -------
    str

    Examples
    --------
    >>> from orepan.trees import CARTClassifier
    >>> "<svg" in to_svg(CARTClassifier().fit([[1], [2], [4], [5]], list("aabb")))
    True
    """
    return svg_of(_one_tree(model, "SVG"))


def _one_tree(model: Any, format_name: str) -> Describer:
    form = unwrapped(model, format_name, computes=False).form
    if not isinstance(form, TreesForm) or form.is_forest:
        raise OrepanError(f"{format_name} shows one tree, and this model is not one. Export it as sql or python.")
    return form.trees[0]
