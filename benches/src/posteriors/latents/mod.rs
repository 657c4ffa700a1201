//! Item responses, and discrete states that are summed out.

pub mod capture;
pub mod hier_2pl;
pub mod lsat;
pub mod mixture_k;
pub mod occupancy;
pub mod partial_credit;
pub mod topics;

pub(super) static POSTERIORS: &[super::Posterior] = posteriors! {
    lsat, "lsat_data-lsat_model", Absent, "alpha theta beta mean_alpha a";
    hier_2pl, "sat-hier_2pl", Absent, "theta xi mu tau r";
    partial_credit, "timssAusTwn_irt-gpcm_latent_reg_irt", Absent, "alpha beta_free theta lambda_adj";
    capture, "Mh_data-Mh_model", Absent, "omega mean_p sigma eps_raw eps";
    occupancy, "butterfly-multi_occupancy", Absent, "alpha beta Omega=omega rho_uv sigma_uv uv";
    mixture_k, "normal_5-normal_mixture_k", Absent, "theta mu sigma";
    topics, "three_men1-ldaK2", Absent, "theta phi";
};
