data {
  int N, P;
  matrix[N, P] design;
  vector[N] partyid7;
}
parameters {
  vector[P] beta;
  real<lower=0> sigma;
}
model {
  partyid7 ~ normal_id_glm(design, 0, beta, sigma);
}
