data {
  int N, n_age, n_edu, n_age_edu, n_state, n_region_full;
  matrix[N, 5] design;
  array[N] int age, edu, age_edu, state, region_full, y;
}
parameters {
  vector[n_age] a;
  vector[n_edu] b;
  vector[n_age_edu] c;
  vector[n_state] d;
  vector[n_region_full] e;
  vector[5] beta;
  real<lower=0, upper=100> sigma_a, sigma_b, sigma_c, sigma_d, sigma_e;
}
model {
  a ~ normal(0, sigma_a);
  b ~ normal(0, sigma_b);
  c ~ normal(0, sigma_c);
  d ~ normal(0, sigma_d);
  e ~ normal(0, sigma_e);
  beta ~ normal(0, 100);
  y ~ bernoulli_logit_glm(design, a[age] + b[edu] + c[age_edu] + d[state] + e[region_full], beta);
}
