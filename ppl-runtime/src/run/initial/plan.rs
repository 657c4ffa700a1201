//! Settles how each variable starts, and checks what the user gave.

use ppl_abi::{Element, Role, StartKind, Strategy, Treatment};

use super::initvals::{Closure, Entry, Init, Initvals, Scale, Source};
use super::jitter::Jitter;
use super::value::{Shaped, describe_shape};
use crate::base::error::{Result, start_error};
use crate::base::sorting::Arrange;
use crate::program::bound::Bound;
use crate::program::info::{Coordinates, Drawable};
use crate::program::kernels::Start;
use crate::program::names::no_such_variable;

/// How every variable starts. Each vector but `closures` has an entry per variable.
#[derive(Clone)]
pub(crate) struct Plan<'a> {
    pub(super) starts: Vec<Start>,
    pub(super) given: Vec<Vec<f64>>,
    /// In order of definition.
    pub(super) closures: Vec<(usize, Scale, &'a Closure)>,
    /// Where each start came from, for messages.
    pub(super) origins: Vec<&'static str>,
}

impl<'a> Plan<'a> {
    pub fn new(bound: &Bound, initvals: &'a Initvals, default: Init, jitter: &Jitter) -> Result<Self> {
        let mut plan = Self::uniform(bound, default);
        for (variable, info) in bound.info.variables.iter().enumerate() {
            let (strategy, origin) = match info.start {
                Some(StartKind::Expression) => (Strategy::Expression, "the model's #[initval]"),
                Some(StartKind::Random) => (Strategy::Random, "the model's #[initval(random)]"),
                Some(StartKind::Moment) => (Strategy::Moment, "the model's #[initval(moment)]"),
                None => continue,
            };
            plan.choose(variable, strategy, origin);
        }
        for (place, entry) in initvals.entries.iter().enumerate() {
            let before = &initvals.entries[..place];
            if before.iter().any(|other| other.name == entry.name) {
                return Err(start_error(format!(
                    "`{}` was given a start on both the constrained and the unconstrained scale: \
                     keep one",
                    entry.name
                )));
            }
            plan.apply(bound, entry)?;
        }
        plan.closures.arrange_by_key(|&(variable, ..)| variable);
        plan.add_jitter(bound, jitter)?;
        plan.check_drawable(bound)?;
        Ok(plan)
    }

    /// Starts every variable in one way, whatever the model says, and without jitter.
    pub fn uniform(bound: &Bound, init: Init) -> Self {
        let count = bound.info.variables.len();
        let (strategy, origin) = match init {
            Init::Moment => (Strategy::Moment, "its moment, the default"),
            Init::Random => (Strategy::Random, "a random draw, the default"),
        };
        let jitter = 0.0;
        Self {
            starts: vec![Start { strategy, jitter }; count],
            given: vec![Vec::new(); count],
            closures: Vec::new(),
            origins: vec![origin; count],
        }
    }

    /// Starts each latent at its entry of `values`, unchecked, and gaps at their moments.
    pub fn at_values(bound: &Bound, values: &[Vec<f64>]) -> Self {
        let mut plan = Self::uniform(bound, Init::Moment);
        bound.info.latents().for_each(|variable| plan.start_at(variable, values[variable].clone()));
        plan
    }

    /// Starts a variable at these row-major values, unchecked.
    pub fn start_at(&mut self, variable: usize, values: Vec<f64>) {
        self.given[variable] = values;
        self.choose(variable, Strategy::Constrained, "a given point");
    }

    /// Draws these latents, and leaves all other coordinates at `position`.
    pub fn redrawing(bound: &Bound, position: &[f64], drawn: &[usize]) -> Self {
        Self::at_position(bound, Init::Random, position, drawn)
    }

    /// Leaves coordinates at `position`, but starts by `init` the variables in `except` and those that have none.
    pub(super) fn at_position(bound: &Bound, init: Init, position: &[f64], except: &[usize]) -> Self {
        let mut plan = Self::uniform(bound, init);
        for other in (0..plan.starts.len()).filter(|&v| !except.contains(&v) && bound.coordinates(v) > 0) {
            plan.given[other] = position[bound.offsets[other]..bound.offsets[other + 1]].to_vec();
            plan.choose(other, Strategy::Unconstrained, "a given point");
        }
        plan
    }

    /// The same, with a draw for each summed variable that can have one.
    pub fn with_random_states(mut self, bound: &Bound) -> Self {
        for variable in bound.info.treated(Treatment::Summed).filter(|&v| bound.info.variables[v].draw == Drawable::Yes)
        {
            self.choose(variable, Strategy::Random, "a random draw");
        }
        self
    }

    /// Whether trying again can give another point.
    pub(super) fn is_random(&self, bound: &Bound) -> bool {
        let mut pairs = self.starts.iter().zip(bound.info.variables);
        pairs.any(|(start, info)| {
            let takes_moment = matches!(start.strategy, Strategy::Moment | Strategy::Expression);
            let is_drawn = start.strategy == Strategy::Random || takes_moment && !info.has_moment;
            start.jitter > 0.0 || is_drawn && info.role == Role::Latent
        })
    }

    /// Whether every latent starts at a value that the user or the model states, with no jitter.
    pub(super) fn is_given(&self, bound: &Bound) -> bool {
        let is_stated =
            |variable: usize| !matches!(self.starts[variable].strategy, Strategy::Moment | Strategy::Random);
        let mut free = bound.info.latents().filter(|&variable| bound.conditioned(variable).is_none());
        free.all(|variable| is_stated(variable) && self.starts[variable].jitter == 0.0)
    }

    /// The same starts, with a share of their jitter.
    pub(super) fn narrowed(&self, share: f64) -> Self {
        let mut plan = self.clone();
        plan.starts.iter_mut().for_each(|start| start.jitter *= share);
        plan
    }

    fn choose(&mut self, variable: usize, strategy: Strategy, origin: &'static str) {
        self.starts[variable].strategy = strategy;
        self.origins[variable] = origin;
    }

    /// Starts a variable at a value, once it is checked.
    pub(super) fn give(&mut self, bound: &Bound, variable: usize, scale: Scale, value: Shaped) -> Result<()> {
        self.given[variable] = checked(bound, variable, scale, value)?;
        self.choose(variable, scale.strategy(), "given by the user");
        Ok(())
    }

    fn apply(&mut self, bound: &Bound, entry: &'a Entry) -> Result<()> {
        let variable = latent_named(bound, &entry.name, "a start")?;
        match &entry.source {
            Source::Init(Init::Moment) => {
                self.choose(variable, Strategy::Moment, "its moment, as the user asked");
            }
            Source::Init(Init::Random) => {
                let origin = "a random draw, as the user asked";
                self.choose(variable, Strategy::Random, origin);
            }
            Source::Value(value) => self.give(bound, variable, entry.scale, value.clone())?,
            Source::Closure(closure) => {
                self.choose(variable, entry.scale.strategy(), "the user's closure");
                self.closures.push((variable, entry.scale, &**closure));
            }
        }
        Ok(())
    }

    fn add_jitter(&mut self, bound: &Bound, jitter: &Jitter) -> Result<()> {
        let named = jitter.named.iter().map(|(_, width)| *width);
        let mut widths = named.chain([jitter.moments, jitter.others]);
        if let Some(width) = widths.find(|width| !(0.0..f64::INFINITY).contains(width)) {
            return Err(start_error(format!("a jitter's width must be finite and not negative, but one is {width}")));
        }
        for (variable, start) in self.starts.iter_mut().enumerate() {
            start.jitter = match start.strategy {
                _ if bound.coordinates(variable) == 0 => 0.0,
                Strategy::Moment => jitter.moments,
                _ => jitter.others,
            };
        }
        for (name, width) in &jitter.named {
            let variable = latent_named(bound, name, "jitter")?;
            if *width > 0.0 && bound.info.variables[variable].element != Element::Real {
                return Err(start_error(format!("`{name}` is discrete, so it cannot be jittered")));
            }
            self.starts[variable].jitter = *width;
        }
        Ok(())
    }

    fn check_drawable(&self, bound: &Bound) -> Result<()> {
        for variable in bound.info.latents().filter(|&variable| bound.conditioned(variable).is_none()) {
            let info = &bound.info.variables[variable];
            let Drawable::No(distribution) = info.draw else {
                continue;
            };
            let lacks = match self.starts[variable].strategy {
                Strategy::Random => "cannot be drawn from",
                Strategy::Moment if !info.has_moment => "has neither a moment nor a draw",
                _ => continue,
            };
            return Err(start_error(format!(
                "`{}` cannot start at {}: {distribution} {lacks}. Give it a value",
                info.name, self.origins[variable]
            )));
        }
        Ok(())
    }
}

impl Scale {
    pub(super) fn strategy(self) -> Strategy {
        match self {
            Self::Constrained => Strategy::Constrained,
            Self::Unconstrained => Strategy::Unconstrained,
        }
    }
}

fn latent_named(bound: &Bound, name: &str, what: &str) -> Result<usize> {
    let info = bound.info;
    let kind = match info.variable_named(name) {
        Some(variable) => match info.variables[variable].role {
            Role::Latent if bound.conditioned(variable).is_some() => "conditioned on",
            Role::Latent => return Ok(variable),
            Role::Deterministic { .. } => "a deterministic",
            Role::Observed(_) => "observed",
        },
        None if info.data.iter().any(|data| data.name == name) => "data",
        None => {
            let is_latent = |variable: usize| info.variables[variable].role == Role::Latent;
            let problem = no_such_variable(info, name, "latent", is_latent);
            return Err(start_error(format!("{what} was given, but {problem}")));
        }
    };
    Err(start_error(format!("{what} was given for `{name}`, which is {kind}: only latents have starts")))
}

/// The row-major values of a start that has the right shape and kind of number.
pub(super) fn checked(bound: &Bound, variable: usize, scale: Scale, value: Shaped) -> Result<Vec<f64>> {
    let info = &bound.info.variables[variable];
    let name = info.name;
    let count = bound.coordinates(variable);
    let (shape, of) = match (scale, info.coordinates) {
        (Scale::Constrained, _) => (bound.shape(info.axes), "start"),
        (Scale::Unconstrained, Coordinates::Block(axes)) => (bound.shape(axes), "unconstrained start"),
        (Scale::Unconstrained, Coordinates::Triangles(..)) => (vec![count], "unconstrained start"),
        (Scale::Unconstrained, _) => {
            return Err(start_error(format!("`{name}` is discrete, so it has no unconstrained scale: use `set`")));
        }
    };
    // A slice of an unconstrained point is flat, whatever the variable's shape.
    let is_slice = scale == Scale::Unconstrained && value.has_shape(&[count]);
    if !value.has_shape(&shape) && !is_slice {
        return Err(start_error(format!(
            "the {of} of `{name}` must be {}, but is {}",
            describe_shape(&shape),
            value.describe()
        )));
    }
    for (flat, &number) in value.values.iter().enumerate() {
        let must_be = match info.element {
            _ if !number.is_finite() => "finite",
            Element::Real => continue,
            _ if number.fract() != 0.0 => "a whole number",
            _ => continue,
        };
        let element = match scale {
            Scale::Constrained => bound.name_of(variable, flat),
            Scale::Unconstrained => bound.name_of_coordinate(bound.offsets[variable] + flat).1,
        };
        return Err(start_error(format!("the {of} of `{element}` must be {must_be}, but is {number}")));
    }
    Ok(value.values)
}
