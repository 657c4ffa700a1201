data {
  int N;
  matrix[N, 3] design; // 1, earlier escapes, earlier shocks
  array[N] int shocked;
}
parameters {
  vector[3] beta;
}
model {
  beta ~ normal(0, 100);
  shocked ~ bernoulli_logit_glm(design, 0, beta);
}
