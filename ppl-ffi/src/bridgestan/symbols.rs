//! The symbols that `export!` defines for BridgeStan.

/// Defines C functions for R's `.C`.
#[doc(hidden)]
#[macro_export]
macro_rules! __r_functions {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) {
            // SAFETY: R passes a valid pointer to each argument of the function that this one calls.
            unsafe { $body }
        }
    )*};
}

#[doc(hidden)]
#[macro_export]
macro_rules! __bridgestan_symbols {
    ($table:ident) => {
        #[allow(non_snake_case, non_upper_case_globals)]
        const _: () = {
            use ::std::ffi::{c_char, c_int, c_uint, c_void};

            use $crate::bridgestan::{Fault, Handle, In, Out, Rng, StanModel, Text, VERSION, reporting_to_r};

            #[unsafe(no_mangle)]
            static bs_major_version: c_int = VERSION[0];
            #[unsafe(no_mangle)]
            static bs_minor_version: c_int = VERSION[1];
            #[unsafe(no_mangle)]
            static bs_patch_version: c_int = VERSION[2];

            $crate::__forward_symbols! { bridgestan:
                fn bs_model_construct(data: Text, seed: c_uint, fault: Fault) -> *mut StanModel, with $table;
                fn bs_model_destruct(model: *mut StanModel);
                fn bs_free_error_msg(message: *mut c_char);
                fn bs_rng_construct(seed: c_uint, fault: Fault) -> *mut Rng;
                fn bs_rng_destruct(rng: *mut Rng);
                fn bs_set_print_callback(callback: *const c_void, fault: Fault) -> c_int;
                fn bs_name(model: Handle) -> Text;
                fn bs_model_info(model: Handle) -> Text;
                fn bs_param_names(model: Handle, tp: bool, gq: bool) -> Text;
                fn bs_param_unc_names(model: Handle) -> Text;
                fn bs_param_num(model: Handle, tp: bool, gq: bool) -> c_int;
                fn bs_param_unc_num(model: Handle) -> c_int;
                fn bs_param_constrain(
                    model: Handle, tp: bool, gq: bool, position: In, values: Out, rng: *const Rng, fault: Fault
                ) -> c_int;
                fn bs_param_unconstrain(model: Handle, values: In, position: Out, fault: Fault) -> c_int;
                fn bs_param_unconstrain_json(model: Handle, json: Text, position: Out, fault: Fault) -> c_int;
                fn bs_param_initialize(
                    model: Handle, json: Text, rng: *const Rng, radius: f64, tries: c_int, jacobian: bool,
                    position: Out, fault: Fault
                ) -> c_int;
                fn bs_log_density(
                    model: Handle, propto: bool, jacobian: bool, position: In, logp: Out, fault: Fault
                ) -> c_int;
                fn bs_log_density_gradient(
                    model: Handle, propto: bool, jacobian: bool, position: In, logp: Out, gradient: Out, fault: Fault
                ) -> c_int;
                fn bs_log_density_hessian(
                    model: Handle, propto: bool, jacobian: bool, position: In, logp: Out, gradient: Out, hessian: Out,
                    fault: Fault
                ) -> c_int;
                fn bs_log_density_hessian_vector_product(
                    model: Handle, propto: bool, jacobian: bool, position: In, vector: In, logp: Out, product: Out,
                    fault: Fault
                ) -> c_int;
            }

            // R's `.C` passes everything by pointer, and takes no result.
            type Boxed = *const Handle;
            type Int = *mut c_int;

            $crate::__r_functions! {
                fn bs_version_R(major: Int, minor: Int, patch: Int) {
                    [*major, *minor, *patch] = VERSION;
                }
                fn bs_model_construct_R(data: *const Text, seed: Int, model: *mut Handle, said: Fault, owner: Fault) {
                    *model = reporting_to_r(said, owner, |fault| bs_model_construct(*data, *seed as c_uint, fault));
                }
                fn bs_model_destruct_R(model: Boxed) { bs_model_destruct((*model).cast_mut()) }
                fn bs_free_error_msg_R(owner: Fault) { bs_free_error_msg(*owner) }
                fn bs_rng_construct_R(seed: Int, rng: *mut *mut Rng, said: Fault, owner: Fault) {
                    *rng = reporting_to_r(said, owner, |fault| bs_rng_construct(*seed as c_uint, fault));
                }
                fn bs_rng_destruct_R(rng: *const *mut Rng) { bs_rng_destruct(*rng) }
                fn bs_name_R(model: Boxed, name: *mut Text) { *name = bs_name(*model) }
                fn bs_model_info_R(model: Boxed, info: *mut Text) { *info = bs_model_info(*model) }
                fn bs_param_names_R(model: Boxed, tp: Int, gq: Int, names: *mut Text) {
                    *names = bs_param_names(*model, *tp != 0, *gq != 0);
                }
                fn bs_param_unc_names_R(model: Boxed, names: *mut Text) { *names = bs_param_unc_names(*model) }
                fn bs_param_num_R(model: Boxed, tp: Int, gq: Int, count: Int) {
                    *count = bs_param_num(*model, *tp != 0, *gq != 0);
                }
                fn bs_param_unc_num_R(model: Boxed, count: Int) { *count = bs_param_unc_num(*model) }
                fn bs_param_constrain_R(
                    model: Boxed, tp: Int, gq: Int, position: In, values: Out, rng: *const *const Rng, code: Int,
                    said: Fault, owner: Fault
                ) {
                    // Where it has no generator, R passes an integer, which is too short to be read as a pointer.
                    let rng = if *gq != 0 { *rng } else { ::std::ptr::null() };
                    *code = reporting_to_r(said, owner, |fault| {
                        bs_param_constrain(*model, *tp != 0, *gq != 0, position, values, rng, fault)
                    });
                }
                fn bs_param_unconstrain_R(
                    model: Boxed, values: In, position: Out, code: Int, said: Fault, owner: Fault
                ) {
                    *code = reporting_to_r(said, owner, |fault| bs_param_unconstrain(*model, values, position, fault));
                }
                fn bs_param_unconstrain_json_R(
                    model: Boxed, json: *const Text, position: Out, code: Int, said: Fault, owner: Fault
                ) {
                    *code = reporting_to_r(said, owner, |fault| {
                        bs_param_unconstrain_json(*model, *json, position, fault)
                    });
                }
                fn bs_log_density_R(
                    model: Boxed, propto: Int, jacobian: Int, position: In, logp: Out, code: Int, said: Fault,
                    owner: Fault
                ) {
                    *code = reporting_to_r(said, owner, |fault| {
                        bs_log_density(*model, *propto != 0, *jacobian != 0, position, logp, fault)
                    });
                }
                fn bs_log_density_gradient_R(
                    model: Boxed, propto: Int, jacobian: Int, position: In, logp: Out, gradient: Out, code: Int,
                    said: Fault, owner: Fault
                ) {
                    *code = reporting_to_r(said, owner, |fault| {
                        bs_log_density_gradient(*model, *propto != 0, *jacobian != 0, position, logp, gradient, fault)
                    });
                }
                fn bs_log_density_hessian_R(
                    model: Boxed, propto: Int, jacobian: Int, position: In, logp: Out, gradient: Out, hessian: Out,
                    code: Int, said: Fault, owner: Fault
                ) {
                    let (propto, jacobian) = (*propto != 0, *jacobian != 0);
                    *code = reporting_to_r(said, owner, |fault| {
                        bs_log_density_hessian(*model, propto, jacobian, position, logp, gradient, hessian, fault)
                    });
                }
                fn bs_log_density_hessian_vector_product_R(
                    model: Boxed, propto: Int, jacobian: Int, position: In, vector: In, logp: Out, product: Out,
                    code: Int, said: Fault, owner: Fault
                ) {
                    let (propto, jacobian) = (*propto != 0, *jacobian != 0);
                    *code = reporting_to_r(said, owner, |fault| {
                        bs_log_density_hessian_vector_product(
                            *model, propto, jacobian, position, vector, logp, product, fault,
                        )
                    });
                }
            }
        };
    };
}
