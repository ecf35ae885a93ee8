"""The separate findings of `check`."""
