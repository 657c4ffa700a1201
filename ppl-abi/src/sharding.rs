//! What the compiler tells the runtime about dividing a model's rows among processes.

/// Whether the rows of one dimension can be divided, so that the density is what no rows give plus what each part adds.
#[derive(Debug)]
pub struct Split<'a> {
    /// Why they cannot, as a sentence with the remedy.
    pub obstacle: Option<&'a str>,
    pub totals: &'a [Total<'a>],
}

/// A pin that is made from the rows, or a sum or extreme over them that such a pin reads.
#[derive(Debug)]
pub struct Total<'a> {
    /// The name of the pin.
    pub pin: &'a str,
    /// Its position among the results of `Kernels::totals`.
    pub output: usize,
    /// The entry of `Bound::data` from which kernels read its value over all the rows.
    pub entry: usize,
    pub merge: Merge,
}

/// How the results for parts of the rows give that for all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merge {
    Sum,
    Max,
    /// It is the pin itself, which reads the rows only through other totals. Unlike theirs, its entry is the model's own.
    Pin,
}
