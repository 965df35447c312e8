"""Checks an external node's parameters against the recipe, and sets its `start_ns`."""

import time
from typing import Any

from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.parameter import Parameter, parameter_value_to_python

from spikeloop.errors import InputError
from spikeloop.recipe import PLANT
from spikeloop.records import Header
from spikeloop_ros2.graph import START_NS, Graph, stack_parameters

_RETRY_S = 1.0


class Remote:
    """A ROS node's parameter services. Call each method until it returns True."""

    def __init__(self, graph: Graph, header: Header, node: str, ros_name: str) -> None:
        self.name = ros_name
        self._log, self._expected = graph.log, stack_parameters(header, node)
        self._essential = ("dt_ms",) if node == PLANT else ("dt_ms", "neurons")
        """With another value, its frames would mean something else."""
        # Discovery keeps its order. An answer to the later client therefore shows that the node
        # has found the earlier one too, and all of our topics.
        host = graph.nodes[graph.host]
        self._set = host.create_client(SetParameters, f"{ros_name}/set_parameters")
        self._get = host.create_client(GetParameters, f"{ros_name}/get_parameters")
        self._asked: dict[str, Any] = {}
        self._ask_again_s = 0.0
        self._agreed = False
        self._armed: Any = None

    def agrees(self, must_be_idle: bool) -> bool:
        if self._agreed:
            return True
        names = [*self._expected, START_NS]
        if not (self._asked and all(answer.done() for answer in self._asked.values())):
            if time.monotonic() > self._ask_again_s and self._get.service_is_ready():
                self._ask_again_s = time.monotonic() + _RETRY_S
                # One by one, since a request that names an undeclared parameter gets no values.
                requests = {name: GetParameters.Request(names=[name]) for name in names}
                self._asked = {name: self._get.call_async(it) for name, it in requests.items()}
            return False
        for name, answer in self._asked.items():
            values = [*map(parameter_value_to_python, answer.result().values), None]
            self._compare(name, values[0], must_be_idle)
        self._agreed = True
        return True

    def armed(self, start_ns: int) -> bool:
        if self._armed is None and self._set.service_is_ready():
            parameter = Parameter(START_NS, value=start_ns).to_parameter_msg()
            self._armed = self._set.call_async(SetParameters.Request(parameters=[parameter]))
        if self._armed is None or not self._armed.done():
            return False
        (result,) = self._armed.result().results
        if not result.successful:
            raise InputError(f"{self.name} refused {START_NS}: {result.reason}")
        return True

    def _compare(self, name: str, theirs: Any, must_be_idle: bool) -> None:
        if name == START_NS:
            if theirs and must_be_idle:
                raise InputError(f"{self.name} has been armed before; restart it")
        elif theirs is not None and theirs != (ours := self._expected[name]):
            difference = f"{self.name} has {name} = {theirs}, but the recipe makes it {ours}"
            if name in self._essential:
                raise InputError(difference)
            self._log.warning(difference)
