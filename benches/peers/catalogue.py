"""The posteriors, under ppl's names for them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Entry:
    name: str
    group: str
    id: str
    """Its name in posteriordb."""
    reported: tuple[str, ...]
    """The variables that a fit is judged on: those that `ppl-bench fit` reports."""


# Each entry is a name, an id, and the reported variables.
_GROUPS = {
    "core": [
        "eight_schools eight_schools-eight_schools_noncentered theta mu tau",
        "diamonds diamonds-diamonds b Intercept sigma",
        "radon radon_all-radon_hierarchical_intercept_noncentered"
        " alpha beta mu_alpha sigma_alpha sigma_y",
        "wells wells_data-wells_dae_inter_model alpha beta",
        "irt irt_2pl-irt_2pl sigma_theta theta sigma_a a mu_b sigma_b b",
        "ark arK-arK alpha beta sigma",
        "garch garch-garch11 mu alpha0 alpha1 beta1",
        "mixture low_dim_gauss_mix-low_dim_gauss_mix mu sigma theta",
        "hmm hmm_example-hmm_example theta1 theta2 mu",
        "gp gp_pois_regr-gp_pois_regr rho alpha f",
    ],
    "regressions": [
        "nes nes2000-nes beta sigma",
        "earnings earnings-logearn_interaction beta sigma",
        "horseshoe ovarian-logistic_regression_rhs beta0 z tau lambda caux",
        "splines mcycle_splines-accel_splines Intercept bs zs_1_1 sds_1_1"
        " Intercept_sigma bs_sigma zs_sigma_1_1 sds_sigma_1_1",
        "dogs dogs-dogs beta",
        "dogs_powers dogs-dogs_hierarchical a b",
        "network mnist_100-nn_rbm1bJ10 alpha alpha1 beta beta1",
    ],
    "hierarchies": [
        "eight_schools_centred eight_schools-eight_schools_centered theta mu tau",
        "radon_slopes radon_mn-radon_variable_intercept_slope_centered"
        " sigma_y sigma_alpha sigma_beta alpha beta mu_alpha mu_beta",
        "glmm GLMM_Poisson_data-GLMM_Poisson_model"
        " alpha beta1 beta2 beta3 eps sigma log_lambda lambda",
        "seeds seeds_data-seeds_centered_model alpha0 alpha1 alpha2 alpha12 c sigma b",
        "rats rats_data-rats_model"
        " alpha beta mu_alpha mu_beta sigma_y sigma_alpha sigma_beta alpha0",
        "election election88-election88_full"
        " a b c d e beta sigma_a sigma_b sigma_c sigma_d sigma_e",
        "loss_curves loss_curves-losscurve_sislob omega theta LR mu_LR sd_LR loss_sd",
    ],
    "latents": [
        "lsat lsat_data-lsat_model alpha theta beta mean_alpha a",
        "hier_2pl sat-hier_2pl theta xi1 xi2 mu tau r",
        "partial_credit timssAusTwn_irt-gpcm_latent_reg_irt"
        " alpha beta_free theta lambda_adj",
        "capture Mh_data-Mh_model omega mean_p sigma eps_raw eps",
        "occupancy butterfly-multi_occupancy alpha beta Omega rho_uv sigma_uv uv1 uv2",
        "mixture_k normal_5-normal_mixture_k theta mu sigma",
        "topics three_men1-ldaK2 theta phi",
    ],
    "series": [
        "prophet rstan_downloads-prophet k m delta sigma_obs beta",
        "hmm_drive bball_drive_event_1-hmm_drive_1 theta1 theta2 phi lambda",
        "drivers uk_drivers-state_space_stochastic_level_stochastic_seasonal"
        " mu seasonal beta lambda sigma",
        "bym2 traffic_accident_nyc-bym2_offset_only beta0 sigma rho theta phi",
        "votes state_wide_presidential_votes-hierarchical_gp GP_region_std GP_state_std"
        " year_std state_std region_std tot_var prop_var mu length_GP_region_long"
        " length_GP_state_long length_GP_region_short length_GP_state_short",
        "covid ecdc0401-covid19imperial_v2 mu alpha_hier kappa y phi tau ifr_noise",
        "kronecker_gp synthetic_grid_RBF_kernels-kronecker_gp var1 bw1 sigma1",
    ],
    "odes": [
        "lotka_volterra hudson_lynx_hare-lotka_volterra theta z_init sigma",
        "sir sir-sir beta gamma xi delta",
    ],
    # These have simulated data, and are reported apart.
    "textbook": [
        "cafes cafes mu tau sigma effect",
        "errors errors a b sigma x y",
        "putts putts sigma_angle sigma_length",
        "ratings ratings cut b b_schooling share",
        "frailty frailty a b shape precision frailty",
    ],
}

POSTERIORS = {
    name: Entry(name, group, posterior, tuple(reported))
    for group, lines in _GROUPS.items()
    for name, posterior, *reported in map(str.split, lines)
}
