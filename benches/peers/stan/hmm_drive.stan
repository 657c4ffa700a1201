data {
  int N;
  vector[N] u, v;
  array[2] vector[2] alpha;
  real tau, rho;
}
parameters {
  simplex[2] theta1, theta2;
  ordered[2] phi, lambda;
}
model {
  vector[N] log1 = -0.5 / square(tau) * square(u - phi[1]) - 0.5 / square(rho) * square(v - lambda[1]);
  vector[N] log2 = -0.5 / square(tau) * square(u - phi[2]) - 0.5 / square(rho) * square(v - lambda[2]);
  // The emission densities underflow, so each is taken as a share of their sum.
  vector[N] gap = log2 - log1;
  vector[N] share2 = inv_logit(gap);
  vector[N] share1 = 1 - share2;
  // The scaled forward algorithm. With two states its state is one number:
  // p = P(state 1 at t | data before t).
  real p = 0.5;
  real gain = theta1[1] - theta2[1];
  vector[N] evidence;
  for (t in 1 : N) {
    real joint1 = p * share1[t];
    evidence[t] = fma(1 - p, share2[t], joint1);
    p = fma(joint1 / evidence[t], gain, theta2[1]);
  }
  theta1 ~ dirichlet(alpha[1]);
  theta2 ~ dirichlet(alpha[2]);
  phi ~ normal([0, 3]', 1);
  lambda ~ normal([0, 3]', 1);
  target += sum(log1) + sum(log1p_exp(gap)) + sum(log(evidence));
}
