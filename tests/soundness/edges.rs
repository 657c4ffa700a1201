//! Densities stay right where a value rounds to the edge of its support.
