//! Data that is filtered, coded and reshaped before it is bound.
