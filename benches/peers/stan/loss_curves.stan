data {
  int n_data, n_cohort, n_time;
  array[n_data] int cohort_id, t_idx;
  vector[n_time] t_value;
  vector[n_cohort] premium;
  vector[n_data] loss;
}
transformed data {
  vector[n_time] log_time = log(t_value);
  vector[n_data] loss_ratio = loss ./ premium[cohort_id];
}
parameters {
  real<lower=0> omega, theta;
  vector<lower=0>[n_cohort] LR;
  real mu_LR;
  real<lower=0> sd_LR, loss_sd;
}
model {
  vector[n_time] growth = 1 - exp(-exp(omega * (log_time - log(theta))));
  omega ~ lognormal(0, 0.5);
  theta ~ lognormal(0, 0.5);
  mu_LR ~ normal(0, 0.5);
  sd_LR ~ lognormal(0, 0.5);
  LR ~ lognormal(mu_LR, sd_LR);
  loss_sd ~ lognormal(0, 0.7);
  loss_ratio ~ normal(LR[cohort_id] .* growth[t_idx], loss_sd);
}
