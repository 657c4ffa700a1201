functions {
  // The state is the susceptible, the infected, the recovered and the bacteria.
  vector flow(real t, vector z, real beta, real gamma, real xi, real delta) {
    real infection = beta * z[1] * z[4] / (z[4] + 1e6);
    real recovery = gamma * z[2];
    return [-infection, infection - recovery, recovery, xi * z[2] - delta * z[4]]';
  }
}
data {
  int N_t;
  array[N_t] real t;
  vector[4] y0;
  array[N_t] int stoi_hat;
  vector[N_t] B_hat;
}
parameters {
  real<lower=0> beta, gamma, xi, delta;
}
transformed parameters {
  array[N_t] vector<lower=0>[4] z = ode_rk45(flow, y0, 0, t, beta, gamma, xi, delta);
}
model {
  vector[N_t + 1] susceptible = append_row(y0[1], to_vector(z[ : , 1]));
  beta ~ cauchy(0, 2.5);
  gamma ~ cauchy(0, 1);
  xi ~ cauchy(0, 25);
  delta ~ cauchy(0, 1);
  stoi_hat ~ poisson(head(susceptible, N_t) - tail(susceptible, N_t));
  B_hat ~ lognormal(log(z[ : , 4]), 0.15);
}
