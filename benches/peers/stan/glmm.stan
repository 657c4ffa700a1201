data {
  int n;
  matrix[n, 3] design; // the year, its square and its cube
  array[n] int C;
}
parameters {
  real<lower=-20, upper=20> alpha;
  real<lower=-10, upper=10> beta1, beta2, beta3;
  vector[n] eps;
  real<lower=0, upper=5> sigma;
}
transformed parameters {
  vector[n] log_lambda = alpha + design * [beta1, beta2, beta3]' + eps;
}
model {
  eps ~ normal(0, sigma);
  C ~ poisson_log(log_lambda);
}
generated quantities {
  vector[n] lambda = exp(log_lambda);
}
