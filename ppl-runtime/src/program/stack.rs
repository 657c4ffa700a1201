//! A large stack for kernels in builds that may be unoptimised.
//!
//! Such a build gives every intermediate value a place of its own, so one kernel of an ordinary model can need
//! more than the 2 MiB that Rust gives a thread.

cfg_select! {
    // `debug_assertions` counts too, because a profile may optimise dependencies and not the model.
    all(any(unoptimised, debug_assertions), any(target_arch = "x86_64", all(target_arch = "aarch64", unix))) => {
        use corosensei::stack::DefaultStack;

        /// Address space: only the pages that a kernel touches take memory.
        const BYTES: usize = 256 << 20;

        thread_local!(static STACK: std::cell::Cell<Option<DefaultStack>> = const { std::cell::Cell::new(None) });

        pub(super) fn with_room<T>(kernel: impl FnOnce() -> T) -> T {
            let (mut kernel, mut result) = (Some(kernel), None);
            on_large_stack(&mut || result = kernel.take().map(|kernel| kernel()));
            result.expect("the kernel has run")
        }

        /// Not generic, so that each kernel does not compile the switch of stacks again.
        fn on_large_stack(work: &mut dyn FnMut()) {
            // Where address space is rationed, the thread's own stack may still be enough.
            let Some(mut stack) = STACK.take().or_else(|| DefaultStack::new(BYTES).ok()) else { return work() };
            corosensei::on_stack(&mut stack, work);
            STACK.set(Some(stack));
        }
    }
    _ => {
        #[inline(always)]
        pub(super) fn with_room<T>(kernel: impl FnOnce() -> T) -> T {
            kernel()
        }
    }
}
