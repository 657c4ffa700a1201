//! Models with effects for groups, centred.

pub mod eight_schools_centred;
pub mod election;
pub mod glmm;
pub mod loss_curves;
pub mod radon_slopes;
pub mod rats;
pub mod seeds;

pub(super) static POSTERIORS: &[super::Posterior] = posteriors! {
    eight_schools_centred, "eight_schools-eight_schools_centered", Of("eight_schools-eight_schools_noncentered"),
        "theta mu tau";
    radon_slopes, "radon_mn-radon_variable_intercept_slope_centered", Absent,
        "sigma_y sigma_alpha sigma_beta alpha beta mu_alpha mu_beta";
    glmm, "GLMM_Poisson_data-GLMM_Poisson_model", Absent, "alpha beta1 beta2 beta3 eps sigma log_lambda lambda";
    seeds, "seeds_data-seeds_centered_model", Absent, "alpha0 alpha1 alpha2 alpha12 c sigma b";
    rats, "rats_data-rats_model", Absent, "alpha beta mu_alpha mu_beta sigma_y sigma_alpha sigma_beta alpha0";
    election, "election88-election88_full", Absent, "a b c d e beta sigma_a sigma_b sigma_c sigma_d sigma_e";
    loss_curves, "loss_curves-losscurve_sislob", Absent, "omega theta LR=lr mu_LR=mu_lr sd_LR=sd_lr loss_sd";
};
