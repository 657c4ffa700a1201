//! A store is trusted only when it is what it seems.
