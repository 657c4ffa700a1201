data {
  int N, T;
  array[T, N] int answers;
}
parameters {
  vector[T] alpha;
  vector[N] theta;
  real<lower=0> beta;
}
model {
  vector[N] ability = beta * theta;
  alpha ~ normal(0, 100);
  theta ~ std_normal();
  beta ~ normal(0, 100);
  for (k in 1 : T) {
    answers[k] ~ bernoulli_logit(ability - alpha[k]);
  }
}
generated quantities {
  real mean_alpha = mean(alpha);
  vector[T] a = alpha - mean_alpha;
}
