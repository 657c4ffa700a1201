data {
  int N, K, J;
  matrix[N, K] x;
  array[N] int patient;
  vector[N] follow_up, time;
}
transformed data {
  matrix[N, K + 1] design = append_col(x, log(time));
  array[N] int event;
  for (n in 1:N) {
    event[n] = time[n] < follow_up[n];
  }
  int events = sum(event);
}
parameters {
  real a;
  vector[K] b;
  real<lower=0> shape, precision;
  vector<lower=0>[J] frailty;
}
model {
  vector[J] level = a + log(frailty);
  a ~ normal(0, 2);
  b ~ std_normal();
  shape ~ gamma(2, 1);
  precision ~ gamma(2, 0.5);
  frailty ~ gamma(precision, precision);
  // A censored Weibull likelihood is a Poisson one of the events, but for a factor.
  event ~ poisson_log_glm(design, level[patient], append_row(b, shape));
  target += events * log(shape);
}
