//! A constructor for each of a model's requests. A kernel is compiled only if a part that needs it is asked for.

use std::marker::PhantomData;
use std::sync::Arc;

use ppl_runtime::__foreign::{Points, Transforms, UntypedPoint, optimise_untyped};
use ppl_runtime::__private::{Bound, ModelInfo};
use ppl_runtime::{
    Calibration, Check, CrossValidation, Data, Density, Laplace, Model, Optimise, Pathfinder, PosteriorPredictive,
    PowerScaling, PriorPredictive, Result, Sampling, Smc, Trace,
};

/// The trait that has `bind`, which need not be in scope where a model is exported.
pub use ppl_runtime::Model as Bind;

type Make<T> = fn(&Arc<Bound>) -> T;

/// What a library knows of its model.
pub struct Table {
    pub(crate) info: &'static ModelInfo,
    pub(crate) bind: fn(&Data) -> Result<Arc<Bound>>,
    pub(crate) fitting: Option<Fitting>,
    pub(crate) predicting: Option<Predicting>,
    pub(crate) exploring: Option<Exploring>,
}

/// What needs no more kernels than sampling does.
pub(crate) struct Fitting {
    pub density: Make<Density>,
    pub points: Make<Points>,
    pub sample: Make<Sampling>,
    pub laplace: Make<Laplace>,
    pub pathfinder: Make<Pathfinder>,
}

/// What needs no gradient.
pub(crate) struct Predicting {
    pub prior_predictive: Make<PriorPredictive>,
    pub posterior_predictive: for<'a> fn(&Arc<Bound>, &'a Trace) -> PosteriorPredictive<'a>,
    pub predictions: for<'a> fn(&Arc<Bound>, &'a Trace) -> PosteriorPredictive<'a>,
    pub loo: for<'a> fn(&Arc<Bound>, &'a Trace) -> CrossValidation<'a>,
    pub sensitivity: for<'a> fn(&Arc<Bound>, &'a Trace) -> PowerScaling<'a>,
}

/// The rest.
pub(crate) struct Exploring {
    pub smc: Make<Smc>,
    pub optimise: Make<Optimise<UntypedPoint>>,
    pub check: Make<Check>,
    pub calibration: Make<Calibration>,
    pub explain: Make<String>,
    pub transforms: Make<Transforms>,
}

/// Fills a table, a part at a time.
pub struct Parts<M>(Table, PhantomData<M>);

fn typed<M: Model>(bound: &Arc<Bound>) -> M {
    M::from_bound(Arc::clone(bound))
}

impl<M: Model> Parts<M> {
    /// Takes `Model::bind` for its type alone, which Rust infers with every dimension `DYN`.
    pub const fn of(_bind: fn(&Data) -> Result<M>) -> Self {
        let bind = Bound::from_data::<M>;
        Self(Table { info: M::INFO, bind, fitting: None, predicting: None, exploring: None }, PhantomData)
    }

    pub const fn fitting(mut self) -> Self {
        self.0.fitting = Some(Fitting {
            density: |bound| typed::<M>(bound).density(),
            points: Points::of::<M>,
            sample: |bound| typed::<M>(bound).sample(),
            laplace: |bound| typed::<M>(bound).laplace(),
            pathfinder: |bound| typed::<M>(bound).pathfinder(),
        });
        self
    }

    pub const fn predicting(mut self) -> Self {
        self.0.predicting = Some(Predicting {
            prior_predictive: |bound| typed::<M>(bound).prior_predictive(),
            posterior_predictive: |bound, fit| typed::<M>(bound).posterior_predictive(fit),
            predictions: |bound, fit| typed::<M>(bound).predictions(fit),
            loo: |bound, fit| typed::<M>(bound).loo(fit),
            sensitivity: |bound, fit| typed::<M>(bound).sensitivity(fit),
        });
        self
    }

    pub const fn exploring(mut self) -> Self {
        self.0.exploring = Some(Exploring {
            smc: |bound| typed::<M>(bound).smc(),
            optimise: optimise_untyped::<M>,
            check: |bound| typed::<M>(bound).check(),
            calibration: |bound| typed::<M>(bound).calibration(),
            explain: |bound| typed::<M>(bound).explain(),
            transforms: Transforms::of::<M>,
        });
        self
    }

    pub const fn finish(self) -> Table {
        self.0
    }
}
