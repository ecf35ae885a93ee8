"""The parts of `distill`."""
