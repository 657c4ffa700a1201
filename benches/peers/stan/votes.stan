functions {
  // The lower factor of the sum of two kernels, given as (scale, length) each.
  matrix factor(array[] real times, real long_sd, real long_length, real short_sd,
                real short_length) {
    return cholesky_decompose(add_diag(gp_exp_quad_cov(times, long_sd, long_length)
                                       + gp_exp_quad_cov(times, short_sd, short_length), 1e-6));
  }
}
data {
  int N, N_states, N_regions, N_years_obs, N_years;
  array[N] int state_ind, region_ind, year_ind;
  array[N_states] int state_region_ind;
  vector[N] y;
}
transformed data {
  array[N_years] real times = linspaced_array(N_years, 1, N_years);
  array[N] int region_cell, state_cell; // in column-major matrices with a row for each year
  for (n in 1 : N) {
    region_cell[n] = (region_ind[n] - 1) * N_years + year_ind[n];
    state_cell[n] = (state_ind[n] - 1) * N_years + year_ind[n];
  }
}
parameters {
  matrix[N_years, N_regions] GP_region_std;
  matrix[N_years, N_states] GP_state_std;
  vector[N_years_obs] year_std;
  vector[N_states] state_std;
  vector[N_regions] region_std;
  real<lower=0> tot_var;
  simplex[17] prop_var;
  real mu;
  real<lower=0> length_GP_region_long, length_GP_state_long;
  real<lower=0> length_GP_region_short, length_GP_state_short;
}
model {
  vector[17] s = sqrt(17 * tot_var * prop_var);
  vector[N_regions] state_sd = s[3 : 12];
  vector[N_years_obs] by_year = fma(s[1], year_std, mu);
  vector[N_regions] by_region = s[2] * region_std;
  vector[N_states] by_state = state_sd[state_region_ind] .* state_std;
  vector[N_years * N_regions] region_path = to_vector(
      factor(times, s[13], length_GP_region_long, s[15], length_GP_region_short) * GP_region_std);
  vector[N_years * N_states] state_path = to_vector(
      factor(times, s[14], length_GP_state_long, s[16], length_GP_state_short) * GP_state_std);
  to_vector(GP_region_std) ~ std_normal();
  to_vector(GP_state_std) ~ std_normal();
  year_std ~ std_normal();
  state_std ~ std_normal();
  region_std ~ std_normal();
  mu ~ normal(0.5, 0.5);
  tot_var ~ gamma(3, 3);
  prop_var ~ dirichlet(rep_vector(2, 17));
  length_GP_region_long ~ weibull(30, 8);
  length_GP_state_long ~ weibull(30, 8);
  length_GP_region_short ~ weibull(30, 3);
  length_GP_state_short ~ weibull(30, 3);
  y ~ normal(by_year[year_ind] + by_region[region_ind] + by_state[state_ind]
             + region_path[region_cell] + state_path[state_cell], s[17]);
}
