data {
  int n1, n2;
  array[n1] real x1;
  matrix[n2, n1] y;
}
parameters {
  real<lower=0> var1, bw1;
  cholesky_factor_corr[n2] L;
  real<lower=1e-5> sigma1;
}
model {
  // In the eigenvectors of the two factors, the entries of y are independent.
  matrix[n1, n1] kernel = add_diag(gp_exp_quad_cov(x1, sqrt(var1), inv_sqrt(2 * bw1)), 1e-5);
  matrix[n2, n2] correlation = multiply_lower_tri_self_transpose(L);
  vector[n1 * n2] rotated = to_vector(eigenvectors_sym(correlation)' * y * eigenvectors_sym(kernel));
  vector[n1 * n2] spread = to_vector(eigenvalues_sym(correlation) * eigenvalues_sym(kernel)') + sigma1;
  var1 ~ lognormal(0, 1);
  bw1 ~ cauchy(0, 2.5);
  sigma1 ~ lognormal(0, 1);
  L ~ lkj_corr_cholesky(2);
  target += -0.5 * (sum(square(rotated) ./ spread) + sum(log(spread)));
}
