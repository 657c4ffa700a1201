/* The functions of a library that `ppl::export!` makes. docs/c-interface.md lists the requests.
 *
 * Any thread may call any function at any time, on any handle that has not been freed. Only the
 * library that made a handle can use it. Nothing that is passed in is kept after the call. Text is UTF-8.
 */
#ifndef PPL_H
#define PPL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PPL_INTERFACE_VERSION 1

typedef struct ppl_model ppl_model;     /* The model with its data. */
typedef struct ppl_reply ppl_reply;     /* JSON text, and the arrays to which it refers. */
typedef struct ppl_monitor ppl_monitor; /* Follows and stops a request from another thread. */

/* The row-major elements of an array, in the processor's byte order. */
typedef struct {
    const void *data;
    size_t bytes;
} ppl_buffer;

/* The PPL_INTERFACE_VERSION of the library. */
uint32_t ppl_interface_version(void);

/* Binds data. On failure `*model` is NULL, and the reply says why. */
ppl_reply *ppl_bind(const char *request, const ppl_buffer *buffers, size_t count, ppl_model **model);

/* The number of unconstrained coordinates. */
size_t ppl_model_dim(const ppl_model *model);

/* Writes the log density and its gradient, and returns NULL; or else returns a reply that says why not.
 * `position` and `gradient` each have `length` elements, and do not overlap. */
ppl_reply *ppl_logp_grad(const ppl_model *model, const double *position, size_t length, double *logp,
                         double *gradient);

/* Carries out a request. `monitor` may be NULL, and so may `model` for a request that needs none. */
ppl_reply *ppl_run(const ppl_model *model, const char *request, const ppl_buffer *buffers, size_t count,
                   const ppl_monitor *monitor);

/* These two last until the reply is freed. A buffer that does not exist is {NULL, 0}. */
const char *ppl_reply_json(const ppl_reply *reply);
ppl_buffer ppl_reply_buffer(const ppl_reply *reply, size_t index);

/* A monitor serves one request. */
ppl_monitor *ppl_monitor_new(void);

/* Makes `sample` return the draws that it has. `report` and `save` go on, and any other request soon ends with an
 * error. */
void ppl_monitor_cancel(const ppl_monitor *monitor);

/* The result has `chain`, `done`, `total`, `tune` and `divergences` for each chain. */
ppl_reply *ppl_monitor_progress(const ppl_monitor *monitor);

/* The next five serve the Python package. They follow the interfaces of nutpie and XLA, so any release may change them. */

/* For nutpie, with the signatures that it gives to compiled PyMC models. Each returns 0, or -1 after writing the
 * reason to standard error. The arrays do not overlap. The first returns 1 where the gradient is not finite. The second
 * writes all `size` elements of the variables that `ppl_bind` lists, one after another. */
int64_t ppl_nutpie_logp(size_t dim, const double *position, double *gradient, double *logp, const ppl_model *model);
int64_t ppl_nutpie_expand(size_t dim, size_t size, const double *position, double *values, const ppl_model *model);

/* For XLA on the CPU: the XLA_FFI_Handler of both the stages `instantiate` and `execute`. It takes f64[.., dim] and the
 * u64 attribute `key`, and gives the log densities, f64[..], and their gradients. */
void *ppl_xla_handler(void *call_frame);

/* Returns a key, or 0 for NULL. The model's data is kept until the key is withdrawn and XLA has freed every program
 * that it compiled before then. */
uint64_t ppl_xla_offer(const ppl_model *model);
void ppl_xla_withdraw(uint64_t key);

/* The library also has the `bs_` functions of BridgeStan 2.9, which its own header declares. See docs/drivers.md. */

/* Each accepts NULL. */
void ppl_model_free(ppl_model *model);
void ppl_reply_free(ppl_reply *reply);
void ppl_monitor_free(ppl_monitor *monitor);

#ifdef __cplusplus
}
#endif

#endif
