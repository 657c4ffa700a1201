data {
  int n;
  vector[n] x, w, y;
}
transformed data {
  real lowest = mean(y) - 3 * sd(y);
  real highest = mean(y) + 3 * sd(y);
}
parameters {
  vector<lower=lowest, upper=highest>[n] mu;
  vector[n] seasonal;
  real beta, lambda;
  positive_ordered[3] sigma;
}
model {
  // Differences of a running total are the sums over each twelve months.
  vector[n + 1] total = append_row(0, cumulative_sum(seasonal));
  sigma ~ student_t(4, 0, 1);
  target += normal_lupdf(tail(total, n - 11) | head(total, n - 11), sigma[1]);
  target += normal_lupdf(tail(mu, n - 1) | head(mu, n - 1), sigma[2]);
  y ~ normal(mu + seasonal + beta * x + lambda * w, sigma[3]);
}
