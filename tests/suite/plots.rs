//! Pictures of real fits.
