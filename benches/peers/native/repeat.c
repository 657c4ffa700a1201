/* Loops around the C entry points of stanli and nutpie, so that no call from Python is
   timed. Each returns 1 if an evaluation fails. */

#include <stdint.h>

typedef int (*stanli_grad)(void *model, const double *x, double *logp, double *gradient);
typedef int64_t (*nutpie_logp)(uint64_t dim, const double *x, double *gradient,
                               double *logp, void *data);

int stanli(long count, long dim, stanli_grad function, void *model, const double *x,
           double *logp, double *gradient) {
  (void)dim;
  while (count--)
    if (function(model, x, logp, gradient)) return 1;
  return 0;
}

int nutpie(long count, long dim, nutpie_logp function, void *data, const double *x,
           double *logp, double *gradient) {
  while (count--)
    if (function(dim, x, gradient, logp, data)) return 1;
  return 0;
}
