data {
  int N, N_edges;
  array[N_edges] int node1, node2;
  array[N] int y;
  vector[N] E;
  real scaling_factor;
}
transformed data {
  vector[N] log_exposure = log(E);
}
parameters {
  real beta0;
  real<lower=0> sigma;
  real<lower=0, upper=1> rho;
  vector[N] theta, phi;
}
model {
  real own = sigma * sqrt(1 - rho);
  real spatial = sigma * sqrt(rho / scaling_factor);
  beta0 ~ std_normal();
  sigma ~ std_normal();
  rho ~ beta(0.5, 0.5);
  theta ~ std_normal();
  target += -0.5 * dot_self(phi[node1] - phi[node2]);
  target += normal_lupdf(sum(phi) | 0, 0.001 * N);
  y ~ poisson_log(log_exposure + fma(own, theta, beta0) + spatial * phi);
}
