data {
  int n, d;
  matrix[n, d] x;
  array[n] int y;
  real scale_icept, scale_global, nu_global, nu_local, slab_scale, slab_df;
}
parameters {
  real beta0;
  vector[d] z;
  real<lower=0> tau;
  vector<lower=0>[d] lambda;
  real<lower=0> caux;
}
model {
  vector[d] local_scale = tau * lambda;
  real slab_precision = inv(square(slab_scale) * caux);
  vector[d] beta = z .* local_scale ./ sqrt(1 + slab_precision * square(local_scale));
  beta0 ~ normal(0, scale_icept);
  z ~ std_normal();
  tau ~ student_t(nu_global, 0, 2 * scale_global);
  lambda ~ student_t(nu_local, 0, 1);
  caux ~ inv_gamma(slab_df / 2, slab_df / 2);
  y ~ bernoulli_logit_glm(x, beta0, beta);
}
