//! Seeds for runs that were given none.

/// A seed for a run that was given none. It fits an `i64`, so that any reader of a trace keeps it.
pub(crate) fn fresh_seed() -> u64 {
    std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), 0) >> 1
}
