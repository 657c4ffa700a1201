data {
  int I, J, K;
  array[I] int steps;
  array[I, J] int answers; // from 0
  matrix[J, K] design;
}
transformed data {
  int S = sum(steps);
  array[I] int first; // where each item's steps begin
  array[I, J] int category;
  for (i in 1 : I) {
    first[i] = i == 1 ? 1 : first[i - 1] + steps[i - 1];
    for (j in 1 : J) {
      category[i, j] = answers[i, j] + 1;
    }
  }
}
parameters {
  vector<lower=0>[I] alpha;
  vector[S - 1] beta_free;
  vector[J] theta;
  vector[K] lambda_adj;
}
model {
  vector[S] beta = append_row(beta_free, -sum(beta_free));
  matrix[J, 1] ability = to_matrix(theta);
  alpha ~ lognormal(1, 1);
  target += normal_lupdf(beta | 0, 3);
  lambda_adj ~ student_t(3, 0, 1);
  theta ~ normal(design * lambda_adj, 1);
  // Each item is a regression on ability, in which the slope of score k is k * alpha.
  for (i in 1 : I) {
    if (steps[i] == 1) {
      answers[i] ~ bernoulli_logit(alpha[i] * theta - beta[first[i]]);
    } else {
      category[i] ~ categorical_logit_glm(ability,
          append_row(0, -cumulative_sum(segment(beta, first[i], steps[i]))),
          to_matrix(alpha[i] * linspaced_row_vector(steps[i] + 1, 0, steps[i])));
    }
  }
}
