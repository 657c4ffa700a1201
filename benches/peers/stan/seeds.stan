data {
  int I;
  array[I] int n, N;
  matrix[I, 3] design; // x1, x2 and their product
}
parameters {
  real alpha0, alpha1, alpha2, alpha12;
  vector[I] c;
  real<lower=0> sigma;
}
transformed parameters {
  vector[I] b = c - mean(c);
}
model {
  vector[3] slopes = [alpha1, alpha2, alpha12]';
  alpha0 ~ std_normal();
  slopes ~ std_normal();
  sigma ~ cauchy(0, 1);
  c ~ normal(0, sigma);
  n ~ binomial_logit(N, alpha0 + b + design * slopes);
}
