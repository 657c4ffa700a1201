//! The compiler behind `ppl::model!`.
