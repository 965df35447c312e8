"""Neuron models and synapses. They know nothing of sockets, clocks or files."""
