"""What drives the nodes: the in-process loop, the services and their launcher."""
