"""The example plant with one fault, which the first argument names."""

import signal
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "examples" / "ros2"))

from plant import Plant
from rclpy.qos import QoSProfile, ReliabilityPolicy
from stack_node import main
from std_msgs.msg import Int64MultiArray

FAULT, AT_WINDOW = sys.argv[1], 100
STRAY_FRAMES = {
    "bad_step": [AT_WINDOW, 1, 1, 0],
    "gap": [AT_WINDOW + 1, 1],
    "repeat": [AT_WINDOW - 1, 1, 0, 1],
}


class FaultyPlant(Plant):
    def create_publisher(self, kind, topic, qos, **options):
        if FAULT == "best_effort" and topic == "frames/plant":
            qos = QoSProfile(depth=qos, reliability=ReliabilityPolicy.BEST_EFFORT)
        return super().create_publisher(kind, topic, qos, **options)

    def step(self, heard):
        if self.window == AT_WINDOW:
            if FAULT == "exit":
                self.destroy_node()
                sys.exit()
            if FAULT.startswith("SIG"):
                signal.raise_signal(signal.Signals[FAULT])
            if FAULT in STRAY_FRAMES:
                self.frames.publish(Int64MultiArray(data=STRAY_FRAMES[FAULT]))
        return super().step(heard)


main(FaultyPlant)
