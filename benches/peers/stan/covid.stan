data {
  int M, P, N0, T; // T is the last day on which any country has data
  array[M] int EpidemicStart, N;
  vector[M] pop;
  matrix[M * T, P] measures; // day by day
  // Row t weighs the infections of each earlier day.
  matrix[T, T] infectivity;
  array[M] matrix[T, T] fatality;
  array[M, T] int daily_deaths;
}
parameters {
  vector<lower=0>[M] mu;
  vector<lower=0>[P] alpha_hier;
  real<lower=0> kappa;
  vector<lower=0>[M] y;
  real<lower=0> phi, tau;
  vector<lower=0>[M] ifr_noise;
}
model {
  matrix[M, T] effect = to_matrix(exp(measures * (log(1.05) / 6 - alpha_hier)), M, T);
  // All countries advance together, a day at a time.
  matrix[M, T] infections;
  vector[M] susceptible = 1 - N0 * y ./ pop;
  for (t in 1 : N0) {
    infections[ : , t] = y;
  }
  for (t in N0 + 1 : T) {
    vector[M] today = susceptible .* mu .* effect[ : , t]
                      .* (infections[ : , 1 : t - 1] * infectivity[t, 1 : t - 1]');
    infections[ : , t] = today;
    susceptible -= today ./ pop;
  }
  tau ~ exponential(0.03);
  y ~ exponential(1 / tau);
  kappa ~ normal(0, 0.5);
  mu ~ normal(3.28, kappa);
  phi ~ normal(0, 5);
  alpha_hier ~ gamma(0.1667, 1);
  ifr_noise ~ normal(1, 0.1);
  for (m in 1 : M) {
    daily_deaths[m, EpidemicStart[m] : N[m]] ~ neg_binomial_2(
        ifr_noise[m] * (fatality[m, EpidemicStart[m] : N[m]] * infections[m]'), phi);
  }
}
