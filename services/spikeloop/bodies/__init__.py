"""Bodies behind one adapter. They know nothing of sockets, clocks or records."""
