data {
  int N, J;
  array[N] int county_idx;
  vector[N] floor_measure, log_radon;
}
parameters {
  real<lower=0> sigma_y, sigma_alpha, sigma_beta;
  vector[J] alpha, beta;
  real mu_alpha, mu_beta;
}
model {
  sigma_y ~ std_normal();
  sigma_alpha ~ std_normal();
  sigma_beta ~ std_normal();
  mu_alpha ~ normal(0, 10);
  mu_beta ~ normal(0, 10);
  alpha ~ normal(mu_alpha, sigma_alpha);
  beta ~ normal(mu_beta, sigma_beta);
  log_radon ~ normal(alpha[county_idx] + beta[county_idx] .* floor_measure, sigma_y);
}
