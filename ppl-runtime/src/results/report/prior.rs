//! What the data changed: the prior against the posterior.

use super::fit::{Featured, Fit, PLOTTED_DRAWS};
use super::html::{Page, THIRD, key, name};
use crate::base::error::Result;
use crate::results::plot::density;
use crate::results::plot::draws::Draws;
use crate::results::plot::ink::Ink;
use crate::results::plot::omissions::Omissions;
use crate::results::plot::sheet::Sheet;
use crate::results::trace::array::Array;

pub(super) fn section(page: &mut Page, fit: &Fit, featured: &[Featured]) -> Result<()> {
    if fit.group.name() != "posterior" {
        return Ok(());
    }
    page.section("Prior and posterior");
    let Some(prior) = fit.trace.find("prior") else {
        page.note("No prior draws yet. Add them with <code>fit.extend(model.prior_predictive().run()?)?</code>.");
        return Ok(());
    };
    let alike = |own: &Array| {
        prior.find(own.name()).filter(|other| {
            other.is_sampled()
                && (&own.shape()[2..], &own.layout.labels) == (&other.shape()[2..], &other.layout.labels)
                && own.layout.coding == other.layout.coding
        })
    };
    let pairs = Vec::from_iter(featured.iter().filter_map(|one| Some((one, Draws::within(prior, alike(one.array)?)))));
    if pairs.is_empty() {
        page.note("The prior has no draws of the elements that are shown under Chains.");
        return Ok(());
    }
    let inks = [Ink::SERIES[0], Ink::SERIES[1]];
    page.note(format!(
        "Where the two are alike, the data has said little. Of a much wider prior, only the part near the \
         posterior is shown.<br>{}{}",
        key(inks[0], "posterior"),
        key(inks[1], "prior")
    ));
    page.add("<div class=\"grid three\">");
    for (Featured { row, element, draws, .. }, prior) in pairs {
        let mut series = [(inks[0], draws.clone()), (inks[1], prior.thinned(*element, PLOTTED_DRAWS, None)?)];
        series[0].1.divergent.clear();
        let figure = density::figure(&mut series, (THIRD, 110.0), &mut Omissions::default());
        let failed = series[1].1.values.iter().filter(|value| !value.is_finite()).count();
        let remark =
            if failed > 0 { format!("<small>{failed} prior draws are not finite</small>") } else { String::new() };
        page.figure(&(name(&row.name) + &remark), THIRD, Sheet::new(1, [figure]))?;
    }
    page.add("</div>");
    Ok(())
}
