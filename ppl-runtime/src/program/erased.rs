//! A model without its Rust type, which is what every algorithm takes.

use std::marker::PhantomData;
use std::sync::Arc;

use super::bound::Bound;
use super::kernels::Kernels;
#[cfg(feature = "mpi")]
use super::tables::SplittingTable;
use super::tables::{
    BindingTable, CentringTable, DensityTable, ForwardTable, InitialTable, JacobianTable, PriorDensityTable,
    RecordTable, ReferenceTable, ScoresTable, StatisticsTable,
};

/// Bound data, and a table of kernels for each capability that the request asked for.
///
/// To reach for a capability that was not asked for is a bug in ppl, and panics.
#[derive(Clone)]
pub(crate) struct ErasedModel {
    pub bound: Arc<Bound>,
    pub(super) tables: Tables,
}

impl ErasedModel {
    /// The same kernels on other data.
    pub fn with_bound(&self, bound: Arc<Bound>) -> Self {
        Self { bound, tables: self.tables }
    }
}

/// The kernels with which each process binds and computes its own part of a model's rows.
#[cfg(feature = "mpi")]
pub(crate) struct Unbound {
    pub binding: BindingTable,
    pub splitting: SplittingTable,
    tables: Tables,
}

#[cfg(feature = "mpi")]
impl Unbound {
    pub fn of<K: Kernels>() -> Self {
        let tables = Tables {
            density: Some(DensityTable::of::<K>()),
            initial: Some(InitialTable::of::<K>()),
            reference: Some(ReferenceTable::of::<K>()),
            ..Tables::default()
        };
        Self { binding: BindingTable::of::<K>(), splitting: SplittingTable::of::<K>(), tables }
    }

    pub fn bound_to(&self, bound: Arc<Bound>) -> ErasedModel {
        ErasedModel { bound, tables: self.tables }
    }
}

/// Makes an erased model, a capability at a time. Only the kernels of those that are named get compiled.
pub(crate) struct Eraser<K> {
    model: ErasedModel,
    kernels: PhantomData<K>,
}

impl<K: Kernels> Eraser<K> {
    pub fn new(bound: &Arc<Bound>) -> Self {
        Self { model: ErasedModel { bound: Arc::clone(bound), tables: Tables::default() }, kernels: PhantomData }
    }

    pub fn finish(self) -> ErasedModel {
        self.model
    }
}

/// Gives each capability a method of `Eraser` that fills its table, and one of `ErasedModel` that reads it.
macro_rules! capabilities {
    ($($name:ident: $table:ty,)*) => {
        #[derive(Clone, Copy, Default)]
        pub(super) struct Tables {
            $(pub $name: Option<$table>,)*
        }

        impl<K: Kernels> Eraser<K> {$(
            pub fn $name(mut self) -> Self {
                self.model.tables.$name = Some(<$table>::of::<K>());
                self
            }
        )*}

        impl ErasedModel {$(
            pub fn $name(&self) -> &$table {
                self.tables.$name.as_ref().expect(concat!("the request asks for `", stringify!($name), "`"))
            }
        )*}
    };
}

capabilities! {
    binding: BindingTable,
    density: DensityTable,
    centring: CentringTable,
    prior_density: PriorDensityTable,
    reference: ReferenceTable,
    initial: InitialTable,
    record: RecordTable,
    forward: ForwardTable,
    statistics: StatisticsTable,
    jacobian: JacobianTable,
    scores: ScoresTable,
}
