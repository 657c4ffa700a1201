//! The public functions, and the builder that they return.

use std::borrow::Borrow;
use std::io::Write;
use std::path::Path;

use super::inputs::{Arrays, Given, Numbers};
use super::options::Options;
use super::sheet::Sheet;
use crate::base::error::{Error, Result, refusal};
use crate::base::wording::quoted_list;
use crate::results::comparison::ranking::Comparison;
use crate::results::store::site::write_whole;
use crate::results::trace::array::Array;
use crate::results::trace::groups::Trace;

const LONGEST_SIDE: u32 = 100_000;

/// A picture that is still to be drawn. An option that its kind does not have is an error when it is.
#[derive(Clone, Debug)]
#[must_use = "nothing is drawn until `save` or `to_svg`"]
pub struct Plot {
    kind: Kind,
    options: Options,
}

#[derive(Clone, Debug)]
enum Kind {
    Forest(Given),
    Density(Given),
    Trace(Given),
    Pairs(Given),
    Band(Array, Given),
    Check(Trace, String),
    Comparison(Comparison),
}

/// The median and intervals of each element, on a labelled row. It takes up to 1,000 elements.
pub fn forest(draws: impl Arrays) -> Plot {
    Plot::of(Kind::Forest(draws.arrays()))
}

/// The distribution of each element, over all chains. It takes up to 500 elements.
pub fn density(draws: impl Arrays) -> Plot {
    Plot::of(Kind::Density(draws.arrays()))
}

/// The draws of each element in their order, chain by chain, with divergences marked. It takes up to 500 elements.
pub fn trace(draws: impl Arrays) -> Plot {
    Plot::of(Kind::Trace(draws.arrays()))
}

/// Each element against each other one, with divergences marked. It takes from 2 to 12 elements.
pub fn pairs(draws: impl Arrays) -> Plot {
    Plot::of(Kind::Pairs(draws.arrays()))
}

/// The median and intervals of an array along `x`, which has a value for each element, in any order.
/// The draws of elements with the same `x` are pooled.
pub fn band(x: impl Numbers, draws: impl Arrays) -> Plot {
    Plot::of(Kind::Band(x.numbers(), draws.arrays()))
}

/// An observed variable against its replicates in `posterior_predictive`, or else in `prior_predictive`.
pub fn predictive_check(trace: &Trace, variable: &str) -> Plot {
    Plot::of(Kind::Check(trace.clone(), variable.to_owned()))
}

/// The `elpd` of each fit, with its standard error, that of its difference from the best, and its stacking weight.
pub fn comparison(comparison: impl Borrow<Comparison>) -> Plot {
    Plot::of(Kind::Comparison(comparison.borrow().clone()))
}

impl Plot {
    fn of(kind: Kind) -> Self {
        Self { kind, options: Options::default() }
    }

    /// A heading above the picture.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.options.title = Some(title.into());
        self
    }

    /// The label of the horizontal axis.
    pub fn x_label(mut self, label: impl Into<String>) -> Self {
        self.options.x_label = Some(label.into());
        self
    }

    /// The label of the vertical axis.
    pub fn y_label(mut self, label: impl Into<String>) -> Self {
        self.options.y_label = Some(label.into());
        self
    }

    /// The size in pixels. The picture is made larger if its labels need that.
    pub fn size(mut self, width: u32, height: u32) -> Self {
        self.options.size = Some((width, height));
        self
    }

    /// The share of the draws in an equal-tailed interval: 0.89 unless set.
    pub fn probability(mut self, probability: f64) -> Self {
        self.options.probability = Some(probability);
        self
    }

    /// Adds a line at a value of the draws, such as 0 or a known truth.
    pub fn reference(mut self, value: f64) -> Self {
        self.options.references.push(value);
        self
    }

    /// Adds other draws of the same elements in another colour, such as the prior's or another model's.
    /// Elements match by label.
    pub fn overlay(mut self, label: impl Into<String>, draws: impl Arrays) -> Self {
        self.options.overlays.push((label.into(), draws.arrays()));
        self
    }

    /// What the legend calls the plot's own draws. It is the name of their group unless set.
    pub fn label(mut self, label: impl Into<String>) -> Self {
        self.options.label = Some(label.into());
        self
    }

    /// Adds data to a [`band`].
    pub fn points(mut self, x: impl Numbers, y: impl Numbers) -> Self {
        self.options.points.push([x.numbers(), y.numbers()]);
        self
    }

    /// Orders the rows of a [`forest`] from the highest to the lowest.
    pub fn sorted(mut self) -> Self {
        self.options.is_sorted = true;
        self
    }

    /// Makes a [`predictive_check`] use `prior_predictive`, though the trace has the posterior's too.
    pub fn prior(mut self) -> Self {
        self.options.is_prior = true;
        self
    }

    /// Writes an SVG file. After an error, what was at the path is still there.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        if ["png", "jpg", "jpeg", "gif", "webp", "pdf", "eps", "svgz"].contains(&extension.as_str()) {
            return Err(refusal(format!("cannot write {}: plots are SVG, so end the name in `.svg`", path.display())));
        }
        let svg = self.to_svg()?;
        write_whole(path, |out| Ok(out.write_all(svg.as_bytes())?))
    }

    /// The SVG, which can also stand inside an HTML page.
    pub fn to_svg(&self) -> Result<String> {
        let svg = self.check().and_then(|()| self.sheet()?.svg());
        svg.map_err(|error| Error::new(error.kind(), format!("cannot draw `{}`: {error}", self.kind.describe().0)))
    }

    fn check(&self) -> Result<()> {
        let (options, known) = (&self.options, self.kind.describe().1);
        let known = || ["title", "size", "x_label", "y_label"].iter().chain(known);
        if let Some(method) = options.particular().find(|method| !known().any(|own| own == method)) {
            return Err(refusal(format!("it has no option `{method}`, only {}", quoted_list(known()))));
        }
        if let Some(probability) = options.probability.filter(|&share| !(share > 0.0 && share <= 1.0)) {
            return Err(refusal(format!("`probability` takes a share above 0 and up to 1, not {probability}")));
        }
        if let Some(value) = options.references.iter().find(|value| !value.is_finite()) {
            return Err(refusal(format!("`reference` takes a finite value, not {value}")));
        }
        match options.size {
            Some((width, height)) if width.min(height) == 0 || width.max(height) > LONGEST_SIDE => {
                Err(refusal(format!("`size` takes sides of 1 to {LONGEST_SIDE} pixels, not {width} by {height}")))
            }
            _ => Ok(()),
        }
    }

    fn sheet(&self) -> Result<Sheet> {
        let options = &self.options;
        let mut sheet = match &self.kind {
            Kind::Forest(draws) => super::forest::sheet(draws, options)?,
            Kind::Density(draws) => super::density::sheet(draws, options)?,
            Kind::Trace(draws) => super::chains::sheet(draws, options)?,
            Kind::Pairs(draws) => super::pairs::sheet(draws, options)?,
            Kind::Band(x, draws) => super::band::sheet(x, draws, options)?,
            Kind::Check(trace, variable) => super::check::of_variable(trace, variable, options)?,
            Kind::Comparison(comparison) => super::ranking::sheet(comparison, options),
        };
        options.title.iter().for_each(|title| sheet.title.clone_from(title));
        (sheet.width, sheet.height) = options.size.map(|(width, height)| (f64::from(width), f64::from(height))).unzip();
        Ok(sheet)
    }
}

impl Kind {
    /// The name of its function, and the options that it has besides those of every plot.
    fn describe(&self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Forest(_) => ("forest", &["probability", "reference", "overlay", "label", "sorted"]),
            Self::Density(_) => ("density", &["reference", "overlay", "label"]),
            Self::Trace(_) => ("trace", &["reference"]),
            Self::Pairs(_) => ("pairs", &["overlay", "label"]),
            Self::Band(..) => ("band", &["probability", "reference", "overlay", "label", "points"]),
            Self::Check(..) => ("predictive_check", &["probability", "prior"]),
            Self::Comparison(_) => ("comparison", &[]),
        }
    }
}
