data {
  int N, K;
  matrix[N, K] x;
  array[N] int schooling, rating;
}
transformed data {
  matrix[N, K + 7] design;
  array[N] int category;
  design[:, 1:K] = x;
  for (n in 1:N) {
    category[n] = rating[n] + 1;
    for (level in 1:7) {
      design[n, K + level] = level <= schooling[n];
    }
  }
}
parameters {
  ordered[6] cut;
  vector[K] b;
  real b_schooling;
  simplex[7] share;
}
model {
  cut ~ normal(0, 1.5);
  b ~ std_normal();
  b_schooling ~ std_normal();
  share ~ dirichlet(rep_vector(2, 7));
  category ~ ordered_logistic_glm(design, append_row(b, b_schooling * share), cut);
}
