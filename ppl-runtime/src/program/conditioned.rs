//! Makes a model with fewer coordinates out of one with some latents fixed.
//!
//! Each of its kernels puts the fixed coordinates back, calls the whole model's, and takes them out of the results. So
//! no algorithm needs to know of conditioning.

use std::any::Any;
use std::mem::take;
use std::sync::Arc;

use ppl_abi::{Spelling, Strategy, Treatment};
use ppl_math::lanes::Real;

use super::bound::Bound;
use super::conditions::Conditions;
use super::erased::{ErasedModel, Tables};
use super::kernels::{Frame, Scratch, Start};
use super::tables::{
    CentringKernels, CentringTable, DensityTable, InitialTable, JacobianTable, MapKernels, RecordTable, ReferenceTable,
};

/// One of the whole model's tables.
macro_rules! whole {
    ($bound:expr, $capability:ident) => {{
        let tables = (&*conditions($bound).tables as &dyn Any).downcast_ref::<Tables>();
        tables.and_then(|tables| tables.$capability.as_ref()).expect("only the tables that exist are wrapped")
    }};
}

macro_rules! of_rows {
    ($kernel:ident) => {
        |zero, bound, shard, position, gradient, scratch| {
            with_gradient(bound, position, gradient, scratch, |position, gradient, scratch| {
                (whole!(bound, density).$kernel)(zero, bound, shard, position, gradient, scratch)
            })
        }
    };
}

macro_rules! of_terms {
    ($capability:ident.$kernel:ident) => {
        |zero, bound, frame, scratch| {
            with_terms(zero, bound, frame, scratch, |frame, scratch| {
                (whole!(bound, $capability).$kernel)(zero, bound, frame, scratch);
            });
        }
    };
}

macro_rules! of_states {
    ($kernel:ident) => {
        |zero, bound, frame, scratch| {
            at_whole_position(bound, frame.position, scratch, |position, scratch| {
                (whole!(bound, record).$kernel)(zero, bound, Frame { position, ..frame }, scratch);
            });
        }
    };
}

macro_rules! of_map {
    ($lanes:ident) => {
        MapKernels {
            uncentre: |zero, bound, weights, position, outputs, scratch| {
                uncentre(whole_map(bound).$lanes, zero, bound, (weights, position), outputs, scratch)
            },
            pull_back: |zero, bound, weights, position, [_, slope], gradient, scratch| {
                pull_back(whole_map(bound).$lanes, zero, bound, (weights, position), slope, gradient, scratch);
            },
        }
    };
}

impl ErasedModel {
    /// The arguments are the fields of `Conditions`.
    pub fn conditioned(&self, values: Vec<Option<Vec<f64>>>, position: Vec<f64>, jacobians: Vec<(usize, f64)>) -> Self {
        let mut bound = self.bound.copy_with_cache();
        for variable in bound.info.treated(Treatment::Gibbs) {
            bound.held_mut()[variable] = values[variable].clone().unwrap_or_default();
        }
        let (offsets, tables) = (bound.offsets.clone(), Box::new(self.tables));
        bound.conditions = Some(Arc::new(Conditions { values, offsets, position, jacobians, tables }));
        bound.count_coordinates();
        Self { bound: Arc::new(bound), tables: wrapped(&self.tables) }
    }
}

fn wrapped(whole: &Tables) -> Tables {
    Tables {
        density: whole.density.map(density),
        centring: whole.centring.map(|table| CentringTable { kernels: table.kernels.map(|_| centring()) }),
        jacobian: whole.jacobian.and(Some(JacobianTable {
            kernel: |zero, bound, position, gradient, scratch| {
                with_gradient(bound, position, gradient, scratch, |position, gradient, scratch| {
                    (whole!(bound, jacobian).kernel)(zero, bound, position, gradient, scratch)
                })
            },
        })),
        reference: whole.reference.and(Some(ReferenceTable {
            kernel: of_terms!(reference.kernel),
            joint: |bound, frame, scratch| {
                let joint = whole!(bound, reference).joint;
                with_terms(0.0, bound, frame, scratch, |frame, scratch| joint(bound, frame, scratch));
            },
        })),
        initial: whole.initial.and(Some(InitialTable { kernel: initial })),
        record: whole.record.and(Some(RecordTable {
            kernel: record,
            draw_states: of_states!(draw_states),
            #[cfg(feature = "simd")]
            draw_states_in_lanes: of_states!(draw_states_in_lanes),
        })),
        ..Tables::default()
    }
}

#[cfg_attr(not(feature = "simd"), allow(unused_variables))]
fn density(whole: DensityTable) -> DensityTable {
    DensityTable {
        scalar: of_rows!(scalar),
        duals: of_terms!(density.duals),
        #[cfg(feature = "simd")]
        wide: of_rows!(wide),
        #[cfg(feature = "simd")]
        narrow: of_rows!(narrow),
        #[cfg(feature = "simd")]
        points: whole.points.and(Some(|zero, bound, position, gradient, scratch| {
            let (conditions, [mut at, mut slopes]) = (conditions(bound), take(&mut scratch.whole_varying));
            conditions.expand(position, &mut at, |_, coordinate| zero.splat(conditions.position[coordinate]));
            slopes.resize(at.len(), zero);
            let kernel = whole!(bound, density).points.expect("only the kernels that exist are wrapped");
            let logp = kernel(zero, bound, &at, &mut slopes, scratch);
            conditions.contract(&slopes, gradient);
            scratch.whole_varying = [at, slopes];
            logp - zero.splat(conditions.log_jacobian())
        })),
        #[cfg(feature = "cuda")]
        cuda: super::cuda_source::CudaSource::Absent,
    }
}

fn centring() -> CentringKernels {
    CentringKernels {
        scalar: of_map!(scalar),
        #[cfg(feature = "simd")]
        narrow: of_map!(narrow),
        describe: |bound, position, outputs, scratch| {
            at_whole_position(bound, position, scratch, |position, scratch| {
                let mut priors = [(); 3].map(|()| vec![f64::NAN; position.len()]);
                (whole_map(bound).describe)(bound, position, priors.each_mut().map(Vec::as_mut_slice), scratch);
                priors.iter().zip(outputs).for_each(|(whole, free)| conditions(bound).contract(whole, free));
            });
        },
    }
}

fn conditions(bound: &Bound) -> &Conditions {
    bound.conditions.as_deref().expect("these kernels are only given to a conditioned model")
}

fn whole_map(bound: &Bound) -> &CentringKernels {
    whole!(bound, centring).kernels.as_ref().expect("only the kernels that exist are wrapped")
}

fn at_whole_position<R, T>(
    bound: &Bound,
    position: &[f64],
    scratch: &mut Scratch<R>,
    kernel: impl FnOnce(&[f64], &mut Scratch<R>) -> T,
) -> T {
    let (conditions, mut whole) = (conditions(bound), take(&mut scratch.whole_uniform[0]));
    conditions.expand(position, &mut whole, |_, coordinate| conditions.position[coordinate]);
    let result = kernel(&whole, scratch);
    scratch.whole_uniform[0] = whole;
    result
}

fn with_gradient<R>(
    bound: &Bound,
    position: &[f64],
    gradient: &mut [f64],
    scratch: &mut Scratch<R>,
    kernel: impl FnOnce(&[f64], &mut [f64], &mut Scratch<R>) -> f64,
) -> f64 {
    at_whole_position(bound, position, scratch, |position, scratch| {
        let (conditions, mut slopes) = (conditions(bound), take(&mut scratch.whole_uniform[1]));
        slopes.resize(position.len(), 0.0);
        let logp = kernel(position, &mut slopes, scratch);
        conditions.contract(&slopes, gradient);
        scratch.whole_uniform[1] = slopes;
        logp - conditions.log_jacobian()
    })
}

fn with_terms<R: Real>(
    zero: R,
    bound: &Bound,
    frame: Frame<'_, R>,
    scratch: &mut Scratch<R>,
    kernel: impl FnOnce(Frame<'_, R>, &mut Scratch<R>),
) {
    let (conditions, mut position) = (conditions(bound), take(&mut scratch.whole_varying[0]));
    conditions.expand(frame.position, &mut position, |_, coordinate| zero.splat(conditions.position[coordinate]));
    let terms = frame.terms;
    kernel(Frame { position: &position, terms: &mut *terms, ..frame }, scratch);
    conditions.jacobians.iter().for_each(|&(term, own)| terms[term] = terms[term] - zero.splat(own));
    scratch.whole_varying[0] = position;
}

fn initial(bound: &Bound, frame: Frame<'_, f64>, scratch: &mut Scratch<f64>) {
    let (conditions, mut starts, mut given) = (conditions(bound), frame.starts.to_vec(), frame.given.to_vec());
    for (variable, values) in conditions.values.iter().enumerate() {
        if let Some(values) = values {
            starts[variable] = Start { strategy: Strategy::Constrained, jitter: 0.0 };
            given[variable].clone_from(values);
        }
    }
    let (free, mut whole) = (frame.unconstrained, vec![f64::NAN; conditions.position.len()]);
    let frame = Frame { starts: &starts, given: &given, unconstrained: &mut whole, ..frame };
    (whole!(bound, initial).kernel)(bound, frame, scratch);
    conditions.contract(&whole, free);
}

fn record(bound: &Bound, frame: Frame<'_, f64>, scratch: &mut Scratch<f64>) {
    let values = frame.values;
    at_whole_position(bound, frame.position, scratch, |position, scratch| {
        (whole!(bound, record).kernel)(bound, Frame { position, values: &mut *values, ..frame }, scratch);
    });
    // The way to the coordinates and back rounds them.
    for (recorded, fixed) in values.iter_mut().zip(&conditions(bound).values) {
        recorded.iter_mut().zip(fixed.iter().flatten()).for_each(|(recorded, fixed)| *recorded = *fixed);
    }
}

/// A centring map's weights, and the sampler's position.
type Mapped<'a> = ([&'a [f64]; 3], &'a [f64]);

/// Runs the whole model's map, which leaves the fixed variables alone. Gives its log Jacobian, and in this order the
/// whole weights, the sampler's position, the model's, the roots, and a spare array.
fn map_whole<R: Real>(
    kernels: MapKernels<R>,
    zero: R,
    bound: &Bound,
    (weights, position): Mapped<'_>,
    scratch: &mut Scratch<R>,
) -> (f64, [Vec<f64>; 7]) {
    let (conditions, mut arrays) = (conditions(bound), take(&mut scratch.whole_uniform));
    let [prior, data, pull, own, model, roots, _] = &mut arrays;
    let is_centred = |variable: usize| bound.info.centred.contains(&(variable, Spelling::Centred));
    conditions.expand(weights[0], prior, |variable, _| f64::from(!is_centred(variable)));
    conditions.expand(weights[1], data, |variable, _| f64::from(is_centred(variable)));
    conditions.expand(weights[2], pull, |_, _| 0.0);
    conditions.expand(position, own, |_, coordinate| conditions.position[coordinate]);
    model.clone_from(own);
    roots.resize(own.len(), 1.0);
    ((kernels.uncentre)(zero, bound, [prior, data, pull], own, [model, roots], scratch), arrays)
}

fn uncentre<R: Real>(
    kernels: MapKernels<R>,
    zero: R,
    bound: &Bound,
    mapped: Mapped<'_>,
    outputs: [&mut [f64]; 2],
    scratch: &mut Scratch<R>,
) -> f64 {
    let (log_jacobian, arrays) = map_whole(kernels, zero, bound, mapped, scratch);
    arrays[4..].iter().zip(outputs).for_each(|(whole, free)| conditions(bound).contract(whole, free));
    scratch.whole_uniform = arrays;
    log_jacobian
}

/// The caller has kept no roots of the fixed variables, so the map is run again.
fn pull_back<R: Real>(
    kernels: MapKernels<R>,
    zero: R,
    bound: &Bound,
    mapped: Mapped<'_>,
    slope: &[f64],
    gradient: &mut [f64],
    scratch: &mut Scratch<R>,
) {
    let (_, mut arrays) = map_whole(kernels, zero, bound, mapped, scratch);
    let [prior, data, pull, own, whole_gradient, roots, whole_slope] = &mut arrays;
    conditions(bound).expand(slope, whole_slope, |_, _| 0.0);
    (kernels.pull_back)(zero, bound, [prior, data, pull], own, [roots, whole_slope], whole_gradient, scratch);
    conditions(bound).contract(whole_gradient, gradient);
    scratch.whole_uniform = arrays;
}
