"""Nodes are step functions: the previous window's spikes in, this window's spikes out."""

from collections.abc import Sequence

from spikeloop.errors import InputError
from spikeloop.nodes.base import Node
from spikeloop.nodes.board import Board
from spikeloop.nodes.controller import Controller
from spikeloop.nodes.plant import Plant
from spikeloop.recipe import PLANT, Recipe

__all__ = ["Board", "Controller", "Node", "Plant", "build_node"]


def build_node(name: str, recipes: Sequence[Recipe], board: Board) -> Node:
    """A compiled node in its initial state, with one point per recipe."""
    try:
        return Plant(recipes, board) if name == PLANT else Controller(name, recipes, board)
    except InputError:
        raise
    except Exception as error:  # A user's model can fail in any way.
        raise InputError(f"cannot build {name}: {type(error).__name__}: {error}") from error
