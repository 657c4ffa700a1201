data {
  int T, S, K;
  vector[T] t, y;
  matrix[T, S] hinges; // the time since each change of slope, or 0 before it
  matrix[T, K] X;
  vector[K] sigmas, s_a, s_m;
  real tau;
}
transformed data {
  int additive = dot_self(s_m) == 0;
  matrix[T, 1 + S + K] design = append_col(append_col(t, hinges), X);
}
parameters {
  real k, m;
  vector[S] delta;
  real<lower=0> sigma_obs;
  vector[K] beta;
}
model {
  k ~ normal(0, 5);
  m ~ normal(0, 5);
  delta ~ double_exponential(0, tau);
  sigma_obs ~ normal(0, 0.5);
  beta ~ normal(0, sigmas);
  if (additive) {
    y ~ normal_id_glm(design, m, append_row(append_row(k, delta), s_a .* beta), sigma_obs);
  } else {
    vector[T] trend = fma(k, t, m) + hinges * delta;
    y ~ normal_id_glm(X, trend .* (1 + X * (s_m .* beta)), s_a .* beta, sigma_obs);
  }
}
