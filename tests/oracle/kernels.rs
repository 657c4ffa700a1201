//! Calls the two kernels that the test needs, so that no others are compiled.

use std::sync::Arc;

use ppl::__private::{Bound, Frame, Job, Kernels, ModelInfo, Real, Role, Scratch, Shard, dispatch, random};
use ppl::{Backend, Data, Result};
use serde_json::Value;

use crate::models::encode;
use crate::table::{Row, list, numbers};

/// Row-major values for each of a model's variables.
type Values = Vec<Vec<f64>>;

/// A model with its type erased.
pub struct Compiled {
    info: &'static ModelInfo,
    bind: fn(&Data) -> Result<Arc<Bound>>,
    density: fn(Backend, &Instance) -> (f64, Vec<f64>),
    forward: fn(Backend, &Instance, usize) -> Vec<Values>,
    #[cfg(feature = "cuda")]
    cuda: ppl::__private::CudaKernels,
}

/// A model with its data bound and a value for each latent.
pub struct Instance<'a> {
    model: &'a Compiled,
    bound: Arc<Bound>,
    given: Values,
}

impl Compiled {
    pub fn new<K: Kernels>() -> Self {
        Self {
            info: K::INFO,
            bind: Bound::from_data::<K>,
            density: |backend, at| dispatch(backend, Density::<K>(at, [])),
            forward: |backend, at, draws| dispatch(backend, Forward::<K>(at, draws, [])),
            #[cfg(feature = "cuda")]
            cuda: K::CUDA,
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.info.variables.iter().any(|v| v.name == name)
    }

    /// Each of `rows` gives every input its own value.
    pub fn with_rows(&self, rows: &[&Row]) -> Result<Instance<'_>> {
        let column = |name: &str| rows.iter().map(|row| row.get(name).clone()).collect();
        self.instance(rows[0], rows.len(), column, |_| true)
    }

    /// `count` rows share the arguments of `row`, and observe its `x` if it has one.
    pub fn with_shared(&self, row: &Row, count: usize) -> Result<Instance<'_>> {
        let input = |name: &str| match row.get(name) {
            x if name == "x" && !x.is_null() => vec![x.clone(); count].into(),
            argument => argument.clone(),
        };
        self.instance(row, count, input, |name| ["lower", "upper"].contains(&name))
    }

    fn instance(
        &self,
        first: &Row,
        count: usize,
        input: impl Fn(&str) -> Value,
        is_encoded: impl Fn(&str) -> bool,
    ) -> Result<Instance<'_>> {
        let mut data = Data::new().dim("N", count);
        if let Some(width) = first.width() {
            data = data.dim("K", width);
        }
        for column in self.info.data {
            let (name, value) = (column.name, input(column.name));
            let matrix = |value| list(value).iter().map(numbers).collect::<Vec<_>>();
            data = match column.axes.len() {
                _ if value.is_null() => data,
                0 => data.with(name, numbers(&value)[0]),
                1 => data.with(name, numbers(&value)),
                2 => data.with(name, matrix(&value)),
                _ => data.with(name, list(&value).iter().map(matrix).collect::<Vec<_>>()),
            };
        }
        let given = self.info.variables.iter().map(|v| match v.role {
            Role::Latent if is_encoded(v.name) => numbers(&input(v.name)).into_iter().map(encode).collect(),
            Role::Latent => numbers(&input(v.name)),
            _ => Vec::new(),
        });
        Ok(Instance { model: self, bound: (self.bind)(&data)?, given: given.collect() })
    }
}

impl Instance<'_> {
    fn position(&self, name: &str) -> usize {
        let mut variables = self.model.info.variables.iter();
        variables.position(|v| v.name == name).unwrap()
    }

    /// The log density, and its gradient in each latent by name.
    pub fn density(&self, backend: Backend) -> (f64, Vec<(&'static str, Vec<f64>)>) {
        let (logp, gradient) = match backend {
            #[cfg(feature = "cuda")]
            Backend::Cuda => {
                ppl::__private::density_on_card(self.model.cuda.density, &self.bound, &self.given.concat()).unwrap()
            }
            _ => (self.model.density)(backend, self),
        };
        let variables = self.model.info.variables.iter();
        let parts = variables.zip(self.bound.offsets().windows(2));
        let parts = parts.filter(|(v, _)| v.role == Role::Latent);
        let named = parts.map(|(v, span)| (v.name, gradient[span[0]..span[1]].to_vec()));
        (logp, named.collect())
    }

    /// The values of one variable in `draws` forward draws, one after another.
    pub fn forward(&self, backend: Backend, name: &str, draws: usize) -> Vec<f64> {
        let at = self.position(name);
        #[cfg(feature = "cuda")]
        if backend == Backend::Cuda {
            let values = ppl::__private::forward_on_card(self.model.cuda.forward, &self.bound, &self.given, draws);
            return values.unwrap().swap_remove(at);
        }
        (self.model.forward)(backend, self, draws).into_iter().flat_map(|mut draw| draw.swap_remove(at)).collect()
    }
}

struct Density<'a, K>(&'a Instance<'a>, [K; 0]);

impl<K: Kernels> Job for Density<'_, K> {
    type Output = (f64, Vec<f64>);

    fn run<R: Real>(self, zero: R) -> Self::Output {
        let (bound, position) = (&self.0.bound, self.0.given.concat());
        let mut gradient = vec![0.0; position.len()];
        let (shard, scratch) = (Shard { index: 0, count: 1 }, &mut Scratch::default());
        let logp = zero.enable(
            #[inline(always)]
            || K::density(zero, bound, shard, &position, &mut gradient, scratch),
        );
        (logp, gradient)
    }
}

struct Forward<'a, K>(&'a Instance<'a>, usize, [K; 0]);

impl<K: Kernels> Job for Forward<'_, K> {
    type Output = Vec<Values>;

    fn run<R: Real>(self, zero: R) -> Self::Output {
        let (bound, scratch) = (&self.0.bound, &mut Scratch::default());
        draw_in_lanes(zero, self.0, self.1, &mut |frame| {
            zero.enable(
                #[inline(always)]
                || K::forward(zero, bound, frame, scratch),
            );
        })
    }
}

fn draw_in_lanes<R: Real>(zero: R, at: &Instance, draws: usize, kernel: &mut dyn FnMut(Frame<R>)) -> Vec<Values> {
    let count = at.given.len();
    let splat = |values: &Vec<f64>| values.iter().map(|&value| zero.splat(value)).collect();
    let given: Vec<Vec<R>> = at.given.iter().map(splat).collect();
    let mut values: Vec<_> = (0..count).map(|v| vec![zero; at.bound.size(v)]).collect();
    let mut found = Vec::new();
    for first in (0..draws).step_by(R::WIDTH) {
        let key = |lane| random::key(1, "oracle", "x", 0, (first + lane) as u64);
        kernel(Frame {
            needed: &vec![true; count],
            given: &given,
            keys: &vec![[0, 1].map(|half| zero.build(|lane| key(lane)[half])); count],
            values: &mut values,
            ..Frame::default()
        });
        for lane in 0..R::WIDTH.min(draws - first) {
            let of_lane = |values: &Vec<R>| values.iter().map(|v| v.lane(lane)).collect();
            found.push(values.iter().map(of_lane).collect());
        }
    }
    found
}
