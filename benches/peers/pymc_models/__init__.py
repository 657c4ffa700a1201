"""The models in PyMC, by group. Each is called inside a `pm.Model` context."""
