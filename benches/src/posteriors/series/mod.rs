//! Models over time and space.

pub mod bym2;
pub mod covid;
pub mod drivers;
pub mod hmm_drive;
pub mod kronecker_gp;
pub mod prophet;
pub mod votes;

pub(super) static POSTERIORS: &[super::Posterior] = posteriors! {
    prophet, "rstan_downloads-prophet", Absent, "k m delta sigma_obs beta";
    hmm_drive, "bball_drive_event_1-hmm_drive_1", Present, "theta1=theta.0 theta2=theta.1 phi lambda";
    drivers, "uk_drivers-state_space_stochastic_level_stochastic_seasonal", Absent, "mu seasonal beta lambda sigma";
    bym2, "traffic_accident_nyc-bym2_offset_only", Absent, "beta0 sigma rho theta phi";
    votes, "state_wide_presidential_votes-hierarchical_gp", Absent,
        "GP_region_std=gp_region_std GP_state_std=gp_state_std year_std state_std region_std tot_var prop_var mu \
         length_GP_region_long=length_region_long length_GP_state_long=length_state_long \
         length_GP_region_short=length_region_short length_GP_state_short=length_state_short";
    covid, "ecdc0401-covid19imperial_v2", Absent, "mu alpha_hier kappa y phi tau ifr_noise";
    kronecker_gp, "synthetic_grid_RBF_kernels-kronecker_gp", Absent, "var1 bw1 sigma1";
};
