data {
  int N, Npts;
  array[Npts] int rat;
  vector[Npts] x, y;
  real xbar;
}
transformed data {
  vector[Npts] age = x - xbar;
}
parameters {
  vector[N] alpha, beta;
  real mu_alpha, mu_beta;
  real<lower=0> sigma_y, sigma_alpha, sigma_beta;
}
model {
  mu_alpha ~ normal(0, 100);
  mu_beta ~ normal(0, 100);
  alpha ~ normal(mu_alpha, sigma_alpha);
  beta ~ normal(mu_beta, sigma_beta);
  y ~ normal(alpha[rat] + beta[rat] .* age, sigma_y);
}
generated quantities {
  real alpha0 = mu_alpha - xbar * mu_beta;
}
