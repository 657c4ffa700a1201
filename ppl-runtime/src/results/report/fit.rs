//! The fit that a report shows, and the choice of elements to picture.

use crate::base::error::Result;
use crate::base::sorting::Arrange;
use crate::results::diagnostics::estimates::{R_HAT_LIMIT, least_ess};
use crate::results::diagnostics::row::SummaryRow;
use crate::results::diagnostics::summary::Summary;
use crate::results::plot::divergences::Divergences;
use crate::results::plot::draws::{Draws, Element};
use crate::results::trace::array::Array;
use crate::results::trace::group::Group;
use crate::results::trace::groups::Trace;

/// The most elements that get plots of their own.
const FEATURED: usize = 24;
/// Those plots read at most this many draws of a chain.
pub(super) const PLOTTED_DRAWS: usize = 2000;

/// What the sections share.
pub(super) struct Fit<'a> {
    pub trace: &'a Trace,
    /// The posterior, or else the first group of draws.
    pub group: &'a Group,
    pub summary: &'a Summary,
    /// `None` if the sampler did not record them beside these draws.
    pub divergences: Option<Divergences>,
}

/// An element with plots of its own.
pub(super) struct Featured<'a> {
    pub row: &'a SummaryRow,
    pub array: &'a Array,
    pub element: usize,
    pub draws: Element,
}

impl<'a> Fit<'a> {
    pub fn least_ess(&self) -> f64 {
        least_ess(self.group)
    }

    /// Zero for an element within all limits, and greater the further beyond them.
    pub fn severity(&self, row: &SummaryRow) -> f64 {
        let r_hat = (row.r_hat - 1.0) / (R_HAT_LIMIT - 1.0);
        let excess = r_hat.max(self.least_ess() / row.ess_bulk.min(row.ess_tail));
        match excess {
            _ if row.stuck => f64::INFINITY,
            _ if self.group.name() != "posterior" => 0.0,
            _ if excess > 1.0 => excess,
            _ => 0.0,
        }
    }

    pub fn variables(&self) -> impl Iterator<Item = (&'a Array, &'a [SummaryRow])> + use<'a> {
        let arrays = self.group.arrays.iter().filter(|array| array.is_sampled());
        arrays.zip(self.summary.by_variable()).map(|(array, (_, rows))| (array, rows))
    }

    /// Up to `most` elements, as the position of the variable and the element. Half the places go
    /// to the worst, if so many break a limit, and the variables take turns at the rest.
    pub fn choose(&self, most: usize, eligible: impl Fn(&SummaryRow) -> bool) -> Vec<(usize, usize)> {
        let mut candidates = Vec::new();
        for (variable, (_, rows)) in self.variables().enumerate() {
            let rows = rows.iter().enumerate().filter(|(_, row)| eligible(row));
            let candidate = |(turn, (element, row))| (self.severity(row), turn, (variable, element));
            candidates.extend(rows.enumerate().map(candidate));
        }
        candidates.arrange_by(|a, b| b.0.total_cmp(&a.0));
        let worst = candidates.iter().take(most / 2).take_while(|candidate| candidate.0 > 0.0).count();
        candidates[worst..].arrange_by_key(|&(_, turn, place): &(f64, usize, _)| (turn, place));
        let mut chosen: Vec<_> = candidates.iter().take(most).map(|candidate| candidate.2).collect();
        chosen.sort_unstable();
        chosen
    }

    pub fn featured(&self) -> Result<Vec<Featured<'a>>> {
        let variables: Vec<_> = self.variables().collect();
        let feature = |(variable, element): (usize, usize)| {
            let (array, rows) = variables[variable];
            let draws = Draws::within(self.group, array).thinned(element, PLOTTED_DRAWS, self.divergences.as_ref())?;
            Ok(Featured { row: &rows[element], array, element, draws })
        };
        self.choose(FEATURED, |row| row.sd != 0.0 || row.stuck).into_iter().map(feature).collect()
    }
}
