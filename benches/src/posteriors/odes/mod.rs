//! Models with differential equations. Each has the tolerances of posteriordb's program.

pub mod lotka_volterra;
pub mod sir;

pub(super) static POSTERIORS: &[super::Posterior] = posteriors! {
    lotka_volterra, "hudson_lynx_hare-lotka_volterra", Present, "theta z_init sigma";
    sir, "sir-sir", Absent, "beta gamma xi delta";
};
