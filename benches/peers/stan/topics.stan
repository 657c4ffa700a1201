data {
  int V, M, N, K;
  array[N] int w, doc;
}
transformed data {
  array[N] int cell; // in a column-major M x V matrix
  for (n in 1 : N) {
    cell[n] = (w[n] - 1) * M + doc[n];
  }
}
parameters {
  array[M] simplex[K] theta;
  array[K] simplex[V] phi;
}
model {
  matrix[M, K] topic_given_document;
  matrix[K, V] word_given_topic;
  for (m in 1 : M) {
    topic_given_document[m] = theta[m]';
  }
  for (k in 1 : K) {
    word_given_topic[k] = phi[k]';
  }
  vector[M * V] log_p = log(to_vector(topic_given_document * word_given_topic));
  target += sum(log_p[cell]);
}
