//! One self-contained HTML page about a fit. Its pictures are those of `plot`.
//!
//! Every section has a budget, so the page's size does not grow with the model's.

mod chains;
mod divergences;
mod fit;
mod html;
mod intervals;
mod loo;
mod overview;
mod page;
mod predictive;
mod prior;
#[cfg(test)]
mod tests;
