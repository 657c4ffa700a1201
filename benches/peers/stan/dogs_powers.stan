data {
  int N_shock, N_escape;
  // Earlier shocks and earlier escapes, for the trials of each outcome.
  matrix[N_shock, 2] before_shock;
  matrix[N_escape, 2] before_escape;
}
parameters {
  real<lower=0, upper=1> a, b;
}
model {
  vector[2] log_factor = [log(a), log(b)]';
  1 ~ bernoulli(exp(before_shock * log_factor));
  0 ~ bernoulli(exp(before_escape * log_factor));
}
