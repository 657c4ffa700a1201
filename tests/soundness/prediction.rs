//! A prediction on new data means what the fit meant.
