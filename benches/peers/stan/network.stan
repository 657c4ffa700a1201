data {
  int N, M, J, K;
  matrix[N, M] x;
  array[N] int y;
}
parameters {
  real<lower=0> sigma2_alpha, sigma2_beta;
  matrix[M, J] alpha;
  matrix[J, K - 1] beta;
  row_vector[J] alpha1;
  row_vector[K - 1] beta1;
}
model {
  matrix[N, J] hidden = tanh(x * alpha + rep_matrix(alpha1, N));
  sigma2_alpha ~ inv_gamma(0.25, 0.25 * square(0.05 / square(M)));
  sigma2_beta ~ inv_gamma(0.25, 0.25 * square(0.05 / square(J)));
  to_vector(alpha) ~ normal(0, sqrt(sigma2_alpha));
  to_vector(beta) ~ normal(0, sqrt(sigma2_beta));
  alpha1 ~ std_normal();
  beta1 ~ std_normal();
  // posteriordb fixes the first digit's logit at 1.
  y ~ categorical_logit_glm(hidden, append_row(1, beta1'), append_col(rep_vector(0, J), beta));
}
