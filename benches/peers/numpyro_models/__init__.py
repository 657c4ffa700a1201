"""The models in NumPyro, by group."""
