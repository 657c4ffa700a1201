data {
  int M, T, N_seen;
  array[M] int y;
  array[N_seen] int seen;
  array[M - N_seen] int unseen;
}
transformed data {
  array[N_seen] int captures = y[seen];
}
parameters {
  real<lower=0, upper=1> omega, mean_p;
  real<lower=0, upper=5> sigma;
  vector[M] eps_raw;
}
transformed parameters {
  vector[M] eps = fma(sigma, eps_raw, logit(mean_p));
}
model {
  eps_raw ~ std_normal();
  captures ~ binomial_logit(T, eps[seen]);
  target += N_seen * log(omega);
  // An animal that was never caught was missed every time, or does not exist.
  target += sum(log(fma(omega, exp(-T * log1p_exp(eps[unseen])), 1 - omega)));
}
