//! The methods of `Data` that drop rows, code labels and dates, and reshape a table.

mod dates;
mod dummies;
mod levels;
mod pivot;
mod rows;
#[cfg(test)]
mod tests;
