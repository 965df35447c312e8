# `docker compose up` runs the joint in real time and leaves its record in runs/.
# docs/deployment.md describes the SPIKELOOP_* variables.

x-node: &node
  image: ${COMPOSE_PROJECT_NAME:-spikeloop}-node
  pull_policy: never
  init: true
  network_mode: none # The bus is Unix sockets on a shared volume.
  volumes:
    - .:/project
    - bus:/bus
  # The entry point becomes this folder's owner and gives these up. Init needs KILL to signal it.
  user: "0"
  cap_drop: [ALL]
  cap_add: [SETUID, SETGID, SETPCAP, KILL]
  security_opt: [no-new-privileges]

x-build-arguments: &build-arguments
  BASE: ${SPIKELOOP_BASE:-python:3.12-slim}
  EXTRAS: ${SPIKELOOP_EXTRAS:-}
  OFFLINE: ${SPIKELOOP_OFFLINE:-}

services:
  plant:
    <<: *node
    build: # Once, for all three.
      context: .
      dockerfile: deploy/Dockerfile
      args: *build-arguments
    command: node.sh plant "${SPIKELOOP_RECIPE:-joint}" ${SPIKELOOP_OPTIONS:-}
    environment:
      CPU: ${SPIKELOOP_PLANT_CPU:-}

  flexor:
    <<: *node
    command: node.sh flexor "${SPIKELOOP_RECIPE:-joint}" ${SPIKELOOP_OPTIONS:-}
    environment:
      CPU: ${SPIKELOOP_FLEXOR_CPU:-}

  extensor:
    <<: *node
    command: node.sh extensor "${SPIKELOOP_RECIPE:-joint}" ${SPIKELOOP_OPTIONS:-}
    environment:
      CPU: ${SPIKELOOP_EXTENSOR_CPU:-}

  ros2:
    <<: *node
    profiles: [ros2]
    image: ${COMPOSE_PROJECT_NAME:-spikeloop}-ros2
    build:
      context: .
      dockerfile: deploy/Dockerfile
      args:
        <<: *build-arguments
        RUNTIME: ${SPIKELOOP_ROS2_BASE:-ros:humble}
        PACKAGES: numpy==1.26.4 # Humble's messages are built against NumPy 1.
    network_mode: host
    ipc: host # With ROS_LOCALHOST_ONLY, Fast DDS insists on shared memory.
    entrypoint: [entrypoint.sh, /ros_entrypoint.sh]
    command: spikeloop ros2 "${SPIKELOOP_RECIPE:-joint}" ${SPIKELOOP_ROS2_OPTIONS:-}
    environment:
      ROS_DOMAIN_ID:
      ROS_LOCALHOST_ONLY:

volumes:
  bus:
