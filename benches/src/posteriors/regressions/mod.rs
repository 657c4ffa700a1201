//! Regressions, from linear ones to a neural network.

pub mod dogs;
pub mod dogs_powers;
pub mod earnings;
pub mod horseshoe;
pub mod nes;
pub mod network;
pub mod splines;

pub(super) static POSTERIORS: &[super::Posterior] = posteriors! {
    nes, "nes2000-nes", Present, "beta sigma";
    earnings, "earnings-logearn_interaction", Present, "beta sigma";
    horseshoe, "ovarian-logistic_regression_rhs", Absent, "beta0 z tau lambda caux";
    splines, "mcycle_splines-accel_splines", Absent,
        "Intercept=intercept bs zs_1_1=z sds_1_1=sds Intercept_sigma=intercept_sigma bs_sigma zs_sigma_1_1=z_sigma \
         sds_sigma_1_1=sds_sigma";
    dogs, "dogs-dogs", Absent, "beta";
    dogs_powers, "dogs-dogs_hierarchical", Absent, "a b";
    network, "mnist_100-nn_rbm1bJ10", Absent, "alpha alpha1 beta beta1";
};
