"""Which recipes can have which nodes played by ROS nodes."""

from collections.abc import Collection

from spikeloop.errors import InputError
from spikeloop.recipe import PLANT, Recipe
from spikeloop.recipe.section import nearest


def check_external(recipe: Recipe, external: Collection[str]) -> None:
    clock = recipe.clock
    for node in external:
        if node not in recipe.nodes:
            advice = nearest(node, recipe.nodes)
            raise InputError(f"--external: the recipe has no node {node!r}; {advice}")
        if node != PLANT and clock.latency_us % clock.window_us:
            raise InputError(
                f"a ROS frame has no neural step, so with {node} external clock.latency_us = "
                f"{clock.latency_us} must be a multiple of clock.window_us = {clock.window_us}"
            )
        cuts_senses = recipe.arm in ("disconnected", "shuffled")
        if cuts_senses if node == PLANT else recipe.silenced_units(node):
            raise InputError(f"the {recipe.arm} arm acts inside {node}, so it can't be external")
    if {*external} == {*recipe.nodes}:
        raise InputError("--external names every node, which leaves nothing to run")
