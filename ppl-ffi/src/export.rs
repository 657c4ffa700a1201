//! The macros that put the symbols in a user's library.

// The facade documents this macro, so that its example can be compiled.
#[macro_export]
macro_rules! export {
    ($($model:ident)::+ $(,)?) => {
        $crate::__export_parts!($($model)::+, [fitting, predicting, exploring], __bridgestan_symbols);
    };
}

/// Exports only some parts of a `Table`, since the kernels of the others then need no compiling.
#[doc(hidden)]
#[macro_export]
macro_rules! __export_parts {
    ($($model:ident)::+, [$($part:ident),*] $(, $interface:ident)*) => {
        const _: () = {
            use $crate::table::Bind as _;

            static PPL_TABLE: $crate::table::Table = $crate::table::Parts::of($($model)::+::bind)$(.$part())*.finish();
            // Each interface has a line here, and a macro of its own that defines its symbols.
            $crate::__ppl_symbols!(PPL_TABLE);
            $crate::__nutpie_symbols!();
            $crate::__xla_symbols!();
            $($crate::$interface!(PPL_TABLE);)*
        };
    };
}

/// Defines C functions, each of which passes its arguments on to the function of its name in `$module`. One that is
/// marked `with TABLE` passes that first.
#[doc(hidden)]
#[macro_export]
macro_rules! __forward_symbols {
    ($module:ident: $(fn $name:ident($($argument:ident: $type:ty),* $(,)?) $(-> $result:ty)? $(, with $table:ident)?;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) $(-> $result)? {
            // SAFETY: the two functions ask the same of their callers.
            #[allow(unused_unsafe)]
            unsafe {
                $crate::$module::$name($(&$table,)? $($argument),*)
            }
        }
    )*};
}

/// The symbols of `include/ppl.h`.
#[doc(hidden)]
#[macro_export]
macro_rules! __ppl_symbols {
    ($table:ident) => {
        const _: () = {
            use ::std::ffi::c_char;

            use $crate::c::{Buffer, Model, Monitor, Reply};

            $crate::__forward_symbols! { c:
                fn ppl_interface_version() -> u32;
                fn ppl_bind(request: *const c_char, buffers: *const Buffer, count: usize, model: *mut *mut Model)
                    -> *mut Reply, with $table;
                fn ppl_model_dim(model: *const Model) -> usize;
                fn ppl_logp_grad(model: *const Model, at: *const f64, length: usize, logp: *mut f64, gradient: *mut f64)
                    -> *mut Reply;
                fn ppl_run(
                    model: *const Model, request: *const c_char, buffers: *const Buffer, count: usize,
                    monitor: *const Monitor,
                ) -> *mut Reply, with $table;
                fn ppl_reply_json(reply: *const Reply) -> *const c_char;
                fn ppl_reply_buffer(reply: *const Reply, index: usize) -> Buffer;
                fn ppl_monitor_new() -> *mut Monitor;
                fn ppl_monitor_cancel(monitor: *const Monitor);
                fn ppl_monitor_progress(monitor: *const Monitor) -> *mut Reply;
                fn ppl_model_free(model: *mut Model);
                fn ppl_reply_free(reply: *mut Reply);
                fn ppl_monitor_free(monitor: *mut Monitor);
            }
        };
    };
}
