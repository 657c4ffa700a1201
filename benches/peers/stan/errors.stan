data {
  int N;
  vector[N] age, x_error, y_error, x_seen, y_seen;
}
parameters {
  real a;
  vector[2] b;
  real<lower=0> sigma;
  vector[N] x, y;
}
model {
  a ~ normal(0, 0.2);
  b ~ normal(0, 0.5);
  sigma ~ exponential(1);
  x ~ std_normal();
  y ~ normal(a + b[1] * age + b[2] * x, sigma);
  x_seen ~ normal(x, x_error);
  y_seen ~ normal(y, y_error);
}
