"""What a continuum arm is made of. It is checked here, without numba, for recipes and for `Arm`."""
