data {
  int n, J, K, S, N_found;
  // The species of each site with detections, and of each without, among those seen.
  array[N_found] int found, detections;
  array[n * J - N_found] int missed;
}
parameters {
  real alpha, beta;
  real<lower=0, upper=1> Omega;
  real<lower=-1, upper=1> rho_uv;
  vector<lower=0>[2] sigma_uv;
  vector[S] uv1, uv2;
}
model {
  vector[S] logit_psi = alpha + uv1;
  vector[S] logit_p = beta + uv2;
  vector[S] log_psi = log_inv_logit(logit_psi);
  // No detection at a site: the species is absent, or was missed on every visit.
  vector[S] log_none = log_psi - logit_psi + log1p_exp(logit_psi - K * log1p_exp(logit_p));
  alpha ~ cauchy(0, 2.5);
  beta ~ cauchy(0, 2.5);
  Omega ~ beta(2, 2);
  sigma_uv ~ cauchy(0, 2.5);
  target += log1m(square(rho_uv));
  // The bivariate normal, as a margin and a conditional.
  uv1 ~ normal(0, sigma_uv[1]);
  uv2 ~ normal(rho_uv * sigma_uv[2] / sigma_uv[1] * uv1, sigma_uv[2] * sqrt(1 - square(rho_uv)));
  detections ~ binomial_logit(K, logit_p[found]);
  target += n * log(Omega) + sum(log_psi[found]) + sum(log_none[missed]);
  target += sum(log(fma(Omega, exp(J * tail(log_none, S - n)), 1 - Omega)));
}
