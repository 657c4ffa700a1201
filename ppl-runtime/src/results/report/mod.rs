//! One self-contained HTML page about a fit.
//!
//! Every section has a budget, so the page's size does not grow with the model's.

mod axis;
mod chains;
mod density;
mod divergences;
mod figure;
mod fit;
mod html;
mod intervals;
mod overview;
mod page;
mod predictive;
#[cfg(test)]
mod tests;
