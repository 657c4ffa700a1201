data {
  int N, J;
  array[N] int cafe;
  vector[N] afternoon, wait;
}
parameters {
  vector[2] mu;
  vector<lower=0>[2] tau;
  cholesky_factor_corr[2] correlation;
  real<lower=0> sigma;
  array[J] vector[2] effect;
}
model {
  vector[J] intercept = to_vector(effect[:, 1]);
  vector[J] slope = to_vector(effect[:, 2]);
  mu ~ normal([5, -1]', [2, 0.5]');
  tau ~ exponential(1);
  correlation ~ lkj_corr_cholesky(2);
  sigma ~ exponential(1);
  effect ~ multi_normal_cholesky(mu, diag_pre_multiply(tau, correlation));
  wait ~ normal(intercept[cafe] + slope[cafe] .* afternoon, sigma);
}
