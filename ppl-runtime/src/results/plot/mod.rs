//! Pictures of draws, as SVG.
