//! Two models for each entry of the oracle, whose variables have the oracle's names.
//!
//! In `Rows`, every real input is a latent with a value per row, so each formula runs in lanes.
//! In `Shared`, rows share the arguments and `x` is observed, so the optimiser rewrites the sum.

use crate::kernels::Compiled;

pub struct Entry {
    pub name: &'static str,
    pub rows: Compiled,
    pub shared: Compiled,
}

/// `Flat` has no mass at infinity or NaN, so those travel as these numbers and are then decoded.
pub fn encode(value: f64) -> f64 {
    if value.is_nan() {
        1.6e308
    } else if value.is_infinite() {
        1.7e308f64.copysign(value)
    } else {
        value
    }
}

macro_rules! models {
    (
        $name:expr,
        dims($($dim:ident)?) reals($($real:ident: $shape:tt),*) counts($($count:ident),*)
        x($x:tt) latent($($latent:tt)?) data($($data:tt)?) values($($value:ident)*) tails($($tail:ident)*)
        rows $rows:tt at $at:tt shared($($shared:tt)*)
    ) => {{
        ppl::model! {
            fn decode(value: f64) -> f64 {
                if abs(value) < 1.5e308 { value } else if value == 1.6e308 { f64::NAN } else { value * f64::INFINITY }
            }

            model Rows<const N: usize $(, const $dim: usize)?>($($count: [i64; N],)* $(x: [$data; N])?) {
                $($real: [$shape; N] ~ Flat();)*
                $(x: [$latent; N] ~ Flat();)?
                for row in 0..N {
                    target += $rows.logp $at;
                    $($value[row] = $rows.$value();)*
                    $($tail[row] = $rows.$tail $at;)*
                }
            }

            model Shared<const N: usize $(, const $dim: usize)?>($($count: i64,)* #[observed] x: [$x; N]) {
                $($real: $shape ~ Flat();)*
                for row in 0..N {
                    x[row] ~ $($shared)*;
                }
            }
        }
        crate::models::Entry {
            name: $name,
            rows: crate::kernels::Compiled::new::<Rows>(),
            shared: crate::kernels::Compiled::new::<Shared>(),
        }
    }};
}

macro_rules! entry {
    (real $name:ident($($real:ident),*) $($tails:ident)*) => {
        entry!(array $name($($real: f64),*) -> f64, dims() $($tails)*)
    };
    (array $name:ident($($real:ident: $shape:tt),*) -> $x:tt, dims $dims:tt $($tails:ident)*) => {
        models! {
            stringify!($name), dims $dims reals($($real: $shape),*) counts()
            x($x) latent($x) data() values(moment) tails($($tails)*)
            rows($name($(decode($real[row])),*)) at(decode(x[row])) shared($name($($real),*))
        }
    };
    // These take their size from `x`, so they have no moment without it.
    (sized $name:ident($real:ident) -> $x:tt) => {
        models! {
            stringify!($name), dims(K) reals($real: f64) counts()
            x($x) latent($x) data() values() tails()
            rows($name(decode($real[row]))) at(decode(x[row])) shared($name($real))
        }
    };
    (count $name:ident($($count:ident),*; $($real:ident),*) $($tails:ident)*) => {
        entry!(counts $name($($count),*; $($real: f64),*) -> i64, dims() $($tails)*)
    };
    (counts $name:ident($($count:ident),*; $($real:ident: $shape:tt),*) -> $x:tt, dims $dims:tt $($tails:ident)*) => {
        models! {
            stringify!($name), dims $dims reals($($real: $shape),*) counts($($count),*)
            x($x) latent() data($x) values(moment) tails($($tails)*)
            rows($name($($count[row],)* $(decode($real[row])),*)) at(x[row])
            shared($name($($count,)* $($real),*))
        }
    };
    ($wrapper:ident $name:ident($($real:ident),*)) => {
        models! {
            concat!(stringify!($wrapper), stringify!($name)),
            dims() reals($($real: f64,)* lower: f64, upper: f64) counts()
            x(f64) latent(f64) data() values(moment) tails(logcdf logccdf)
            rows($wrapper($name($(decode($real[row])),*), decode(lower[row])..decode(upper[row])))
            at(decode(x[row]))
            shared($wrapper($name($($real),*), decode(lower)..decode(upper)))
        }
    };
}
