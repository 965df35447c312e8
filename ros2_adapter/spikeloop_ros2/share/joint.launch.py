"""Runs a recipe as ROS 2 nodes, and shows the joint in RViz."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, Shutdown
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

SHARE = Path(__file__).parent
ARGUMENTS = {
    "recipe": ("joint", "A built-in recipe or a TOML file"),
    "duration": ("30", "Model time in seconds; inf runs until stopped"),
    "namespace": ("/", "An absolute namespace for every node and topic"),
    "rviz": ("true", "Whether to open RViz"),
}


def generate_launch_description() -> LaunchDescription:
    recipe, duration, namespace, rviz = map(LaunchConfiguration, ARGUMENTS)
    adapter = ["spikeloop", "ros2", recipe, "--run", "--duration", duration]
    urdf = (SHARE / "joint.urdf").read_text()
    return LaunchDescription(
        [
            *(
                DeclareLaunchArgument(name, default_value=default, description=description)
                for name, (default, description) in ARGUMENTS.items()
            ),
            # Not a Node action: this one process holds several nodes, and is in no ROS package.
            ExecuteProcess(
                cmd=[*adapter, "--ros-args", "-r", ["__ns:=", namespace]],
                output="screen",
                on_exit=[Shutdown()],
            ),
            Node(
                package="robot_state_publisher",
                executable="robot_state_publisher",
                namespace=namespace,
                parameters=[{"robot_description": ParameterValue(urdf, value_type=str)}],
            ),
            Node(
                package="rviz2",
                executable="rviz2",
                namespace=namespace,
                arguments=["-d", str(SHARE / "joint.rviz")],
                condition=IfCondition(rviz),
            ),
        ]
    )
