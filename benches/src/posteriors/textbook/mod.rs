//! Models from textbooks, on simulated data. Nothing is tuned on them, and they are reported apart.

pub mod cafes;
pub mod errors;
pub mod frailty;
pub mod putts;
pub mod ratings;

pub(super) static POSTERIORS: &[super::Posterior] = posteriors! {
    cafes, "cafes", Present, "mu tau sigma effect";
    errors, "errors", Present, "a b sigma x y";
    putts, "putts", Present, "sigma_angle sigma_length";
    ratings, "ratings", Present, "cut b b_schooling share";
    frailty, "frailty", Present, "a b shape precision frailty";
};
