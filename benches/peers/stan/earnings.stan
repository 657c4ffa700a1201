data {
  int N, P;
  matrix[N, P] design;
  vector[N] log_earn;
}
parameters {
  vector[P] beta;
  real<lower=0> sigma;
}
model {
  log_earn ~ normal_id_glm(design, 0, beta, sigma);
}
