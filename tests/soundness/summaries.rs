//! Summaries are right at any scale, and on a circle.
