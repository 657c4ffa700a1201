data {
  int N, K;
  vector[N] y;
}
parameters {
  simplex[K] theta;
  vector[K] mu;
  vector<lower=0, upper=10>[K] sigma;
}
model {
  // Summing densities, not their logs, takes one exp for each term. The sum underflows
  // only for a point that is 38 standard deviations from every component.
  vector[N] density = rep_vector(0, N);
  for (k in 1 : K) {
    density += theta[k] / sigma[k] * exp(-0.5 / square(sigma[k]) * square(y - rep_vector(mu[k], N)));
  }
  mu ~ normal(0, 10);
  target += sum(log(density));
}
