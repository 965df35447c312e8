"""The wire: messages, the lockstep state machine and the ZeroMQ link. See docs/protocol.md."""
