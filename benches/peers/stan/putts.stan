data {
  int N;
  vector[N] feet, angle;
  array[N] int tries, holed;
}
transformed data {
  vector[N] per_foot = inv(feet + 1);
}
parameters {
  real<lower=0> sigma_angle, sigma_length;
}
model {
  vector[N] precision = per_foot / sigma_length;
  sigma_angle ~ normal(0, 0.1);
  sigma_length ~ normal(0, 0.5);
  holed ~ binomial(tries, (2 * Phi(angle / sigma_angle) - 1) .* (Phi(2 * precision) - Phi(-precision)));
}
