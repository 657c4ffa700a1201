data {
  int N, Ks, knots_1, Ks_sigma, knots_sigma_1;
  matrix[N, Ks] Xs;
  matrix[N, knots_1] Zs_1_1;
  matrix[N, Ks_sigma] Xs_sigma;
  matrix[N, knots_sigma_1] Zs_sigma_1_1;
  vector[N] Y;
}
parameters {
  real Intercept;
  vector[Ks] bs;
  vector[knots_1] zs_1_1;
  real<lower=0> sds_1_1;
  real Intercept_sigma;
  vector[Ks_sigma] bs_sigma;
  vector[knots_sigma_1] zs_sigma_1_1;
  real<lower=0> sds_sigma_1_1;
}
model {
  vector[N] location = Intercept + Xs * bs + Zs_1_1 * (sds_1_1 * zs_1_1);
  vector[N] log_scale = Intercept_sigma + Xs_sigma * bs_sigma
                        + Zs_sigma_1_1 * (sds_sigma_1_1 * zs_sigma_1_1);
  Intercept ~ student_t(3, -13, 36);
  Intercept_sigma ~ student_t(3, 0, 10);
  zs_1_1 ~ std_normal();
  zs_sigma_1_1 ~ std_normal();
  sds_1_1 ~ student_t(3, 0, 36);
  sds_sigma_1_1 ~ student_t(3, 0, 36);
  Y ~ normal(location, exp(log_scale));
}
