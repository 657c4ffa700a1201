//! Data keeps the meaning that its author gave it.
