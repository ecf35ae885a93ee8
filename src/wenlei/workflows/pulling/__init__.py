"""The parts of `pull`."""
