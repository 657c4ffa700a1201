//! The functions in which a user's crate compiles each kernel, with the vector instructions of its lane
//! type switched on.
//!
//! The Rust compiler gives its threads a module each, so the large kernels are in different ones.

macro_rules! unit {
    ($module:ident: $($name:ident => $kernel:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {
        pub(super) mod $module {
            use ppl_math::lanes::Real;

            use crate::program::bound::Bound;
            use crate::program::kernels::*;
            use crate::program::stack::with_room;

            $(#[inline(never)]
            pub fn $name<K: Kernels, R: Real>(zero: R, bound: &Bound, $($argument: $type,)* scratch: &mut Scratch<R>) -> $result {
                with_room(move || {
                    zero.enable(
                        #[inline(always)]
                        move || K::$kernel(zero, bound, $($argument,)* scratch),
                    )
                })
            })*
        }
    };
}

macro_rules! lane_type {
    ($module:ident) => {
        unit! { $module:
            rows => density(shard: Shard, position: &[f64], gradient: &mut [f64]) -> f64;
            forward => forward(frame: Frame<'_, R>) -> ();
        }
    };
}

lane_type!(scalar);
#[cfg(feature = "simd")]
lane_type!(wide);
#[cfg(feature = "simd")]
lane_type!(narrow);
#[cfg(feature = "simd")]
unit! { points: points => density_of_points(position: &[R], gradient: &mut [R]) -> R; }
unit! { duals: reference => reference(frame: Frame<'_, R>) -> (); }
#[cfg(feature = "simd")]
unit! { scores: reference => reference(frame: Frame<'_, R>) -> (); }
unit! { states: draw_states => draw_states(frame: Frame<'_, f64>) -> (); }
unit! { centring:
    uncentre => uncentre(weights: [&[f64]; 3], position: &[f64], outputs: [&mut [f64]; 2]) -> f64;
    pull_back => pull_back(weights: [&[f64]; 3], position: &[f64], inputs: [&[f64]; 2], gradient: &mut [f64]) -> ();
}

pub(super) mod initial {
    use crate::program::bound::Bound;
    use crate::program::kernels::{Frame, Kernels, Scratch};
    use crate::program::stack::with_room;

    #[cold]
    #[inline(never)]
    pub fn initial<K: Kernels>(bound: &Bound, frame: Frame<'_, f64>, scratch: &mut Scratch<f64>) {
        with_room(|| K::initial(bound, frame, scratch));
    }
}
