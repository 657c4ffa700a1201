data {
  int I, J;
  array[I, J] int answers;
}
transformed data {
  // Item by item, the order of a column-major J x I matrix.
  array[I * J] int flat = to_array_1d(answers);
}
parameters {
  vector[J] theta;
  vector[I] xi1, xi2;
  vector[2] mu;
  vector<lower=0>[2] tau;
  real<lower=-1, upper=1> r;
}
model {
  vector[I] discrimination = exp(xi1);
  matrix[J, I] logits = theta * discrimination' - rep_matrix((discrimination .* xi2)', J);
  theta ~ std_normal();
  mu ~ normal(0, [1, 5]');
  tau ~ exponential(0.1);
  target += 3 * log1m(square(r)); // LKJ(4), in two dimensions
  // The bivariate normal, as a margin and a conditional.
  xi1 ~ normal(mu[1], tau[1]);
  xi2 ~ normal(mu[2] + r * tau[2] / tau[1] * (xi1 - mu[1]), tau[2] * sqrt(1 - square(r)));
  flat ~ bernoulli_logit(to_vector(logits));
}
