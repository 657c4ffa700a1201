//! Densities, derivatives, log CDFs and moments, case by case.

use std::collections::BTreeSet;

use ppl::Backend;
use rayon::prelude::*;
use serde_json::Value;

use crate::docs;
use crate::kernels::Instance;
use crate::models::Entry;
use crate::pairs::{BACKENDS, paired};
use crate::table::{Row, entries_like, list, number, numbers};

/// Enough copies of a case to fill the widest vector and leave a remainder.
const COPIES: usize = 9;

/// How cases are put into models. On a card each way is another program to compile.
#[derive(Clone, Copy, PartialEq)]
enum Layouts {
    All,
    #[cfg(all(feature = "cuda", target_os = "linux"))]
    RowsOnly,
}

struct Case<'a> {
    json: &'a Value,
    row: Row,
    misses: Vec<String>,
}

impl Case<'_> {
    fn compare(&mut self, what: &str, got: f64, want: f64, allowed: f64) {
        let close = want.is_finite() && (got - want).abs() <= allowed;
        if got != want && !close {
            let miss = format!("{what} is {got:e}, not {want:e} ± {allowed:.1e}");
            self.misses.push(miss);
        }
    }

    fn want_logp(&self) -> f64 {
        number(&self.json["logp"]).unwrap_or(f64::NEG_INFINITY)
    }

    fn allowed(&self, field: &str, default: f64) -> f64 {
        number(&self.json["tol"][field]).unwrap_or(default)
    }

    /// Compares the derivatives in one input, of which `got` has one for each of its numbers.
    fn compare_gradient(&mut self, what: &str, name: &str, got: &[f64]) {
        let json = self.json;
        let (want, tol) = match self.row.0.iter().position(|(own, _)| own == name) {
            Some(at) if name != "x" => (&json["dargs"][at], &json["tol"]["dargs"][at]),
            _ => (&json["dx"], &json["tol"]["dx"]),
        };
        let input = self.row.get(name);
        let (want, tol) = (entries_like(want, input), entries_like(tol, input));
        for (at, input) in numbers(input).into_iter().enumerate() {
            let Some(want) = want[at] else { continue };
            let default = 1e-10 * want.abs().max(1.0 / input.abs().max(1.0));
            let what = format!("{what} derivative in {name}[{at}]");
            self.compare(&what, got[at], want, tol[at].unwrap_or(default));
        }
    }

    /// Compares a model that holds `COPIES` of the case. Only bad data may fail to bind.
    fn compare_density(&mut self, what: &str, model: &ppl::Result<Instance>, backend: Backend) {
        let want = self.want_logp();
        let model = match model {
            Ok(model) => model,
            Err(_) if want == f64::NEG_INFINITY => return,
            Err(error) => return self.misses.push(format!("{what}: {error}")),
        };
        let (logp, gradient) = model.density(backend);
        let allowed = self.allowed("logp", 1e-12 * want.abs().max(1.0));
        self.compare(&format!("{what} logp"), logp / COPIES as f64, want, allowed);
        for (name, slopes) in gradient {
            let size = numbers(self.row.get(name)).len();
            if slopes.len() == size {
                let each: Vec<_> = slopes.iter().map(|sum| sum / COPIES as f64).collect();
                self.compare_gradient(what, name, &each);
            } else {
                self.compare_gradient(what, name, &slopes[..size]);
                self.compare_gradient(what, name, &slopes[slopes.len() - size..]);
            }
        }
    }

    fn compare_expressions(&mut self, model: &Instance, backend: Backend) {
        for field in ["logcdf", "logccdf"] {
            if let Some(want) = number(&self.json[field]) {
                let got = model.forward(backend, field, 1)[0];
                let allowed = self.allowed(field, 1e-10 * want.abs() + 1e-300);
                self.compare(&format!("{backend} {field}"), got, want, allowed);
            }
        }
        let moment = &self.json["moment"];
        if !moment.is_null() && self.json["moment_unusable"] != true {
            let got = model.forward(backend, "moment", 1);
            for (got, want) in got.into_iter().zip(numbers(moment)) {
                // PyMC's formula for an integer can land on either side of a rounding edge.
                let edge = if moment.is_i64() && self.json["tag"] != "ordinary" { 1.0 } else { 0.0 };
                let allowed = edge + 1e-12 * want.abs().max(1.0);
                self.compare(&format!("{backend} moment"), got, want, allowed);
            }
        }
    }

    fn run(&mut self, entry: &Entry, backend: Backend, layouts: Layouts) {
        let rows = entry.rows.with_rows(&[&self.row; COPIES]);
        if let (Ok(rows), true) = (&rows, entry.rows.has("moment")) {
            self.compare_expressions(rows, backend);
        }
        if !self.json["x"].is_null() {
            self.compare_density(&format!("{backend} rows"), &rows, backend);
        }
        if !self.json["x"].is_null() && layouts == Layouts::All {
            let shared = entry.shared.with_shared(&self.row, COPIES);
            self.compare_density(&format!("{backend} shared"), &shared, backend);
        }
    }
}

/// Runs the finite cases of one size side by side, so that lanes take different branches.
fn run_together(cases: &mut [Case], entry: &Entry, backend: Backend) {
    let width = cases[0].row.width();
    let fits = |case: &&mut Case| case.want_logp().is_finite() && case.row.width() == width;
    let mut cases: Vec<_> = cases.iter_mut().filter(fits).collect();
    let rows: Vec<_> = cases.iter().map(|case| &case.row).collect();
    if rows.is_empty() {
        return;
    }
    let (_, gradient) = entry.rows.with_rows(&rows).unwrap().density(backend);
    for (name, slopes) in gradient {
        let each = slopes.chunks(slopes.len() / cases.len());
        for (case, slopes) in cases.iter_mut().zip(each) {
            case.compare_gradient(&format!("{backend} mixed"), name, slopes);
        }
    }
}

fn check_cases(backends: &[Backend], layouts: Layouts) {
    let (mut missed, mut report, mut extreme) = (BTreeSet::new(), String::new(), 0);
    let all = paired();
    // On a card most of the time goes to compiling, which threads can share.
    let ran = all.par_iter().map(|(distribution, entry)| {
        let case = |json| Case { json, row: Row::new(distribution, &json["args"], &json["x"]), misses: Vec::new() };
        let mut cases: Vec<_> = list(&distribution["cases"]).iter().map(case).collect();
        for &backend in backends {
            cases.iter_mut().for_each(|case| case.run(entry, backend, layouts));
            if layouts == Layouts::All {
                run_together(&mut cases, entry, backend);
            }
        }
        (entry, cases)
    });
    for (entry, cases) in ran.collect::<Vec<_>>() {
        for Case { json, mut misses, .. } in cases {
            extreme += usize::from(json["tag"] == "extreme");
            if !misses.is_empty() {
                let (name, tag) = (entry.name, json["tag"].as_str().unwrap());
                let label = format!("{name} {} at {}", json["args"], json["x"]);
                misses.dedup();
                report += &format!("{label} ({tag})\n    {}\n", misses.join("\n    "));
                missed.insert((tag == "extreme", label));
            }
        }
    }
    let is_ours = |label: &String| all.iter().any(|(_, entry)| label.split(' ').next() == Some(entry.name));
    let listed = docs::listed_misses().filter(is_ours).map(|label| (true, label)).collect();
    let as_listed = if layouts == Layouts::All { missed == listed } else { missed.is_subset(&listed) };
    assert!(as_listed, "{report}\nThe docs list {listed:?}");
    assert!(missed.len() * 100 <= extreme * 3);
}

#[test]
fn every_case_passes_but_those_that_the_docs_list() {
    check_cases(BACKENDS, Layouts::All);
}

#[cfg(all(feature = "cuda", target_os = "linux"))]
#[test]
#[ignore = "slow"]
fn every_case_passes_on_cuda_too() {
    check_cases(&[crate::pairs::cuda()], Layouts::RowsOnly);
}

/// The samplers' CDF points also cover the discrete distributions, whose cases have no log CDFs.
#[test]
fn log_cdfs_match_the_sampling_points() {
    for (distribution, entry) in paired().iter().filter(|(_, e)| e.rows.has("logcdf")) {
        for set in list(&distribution["sampling"]) {
            // A density whose integral is not 1 is that of draws only once it is divided by this.
            let mass = number(&set["mass"]).unwrap_or(1.0);
            for (x, want) in list(&set["x"]).iter().zip(numbers(&set["cdf"])) {
                let row = Row::new(distribution, &set["args"], x);
                let model = entry.rows.with_rows(&[&row]).unwrap();
                for &backend in BACKENDS {
                    let below = model.forward(backend, "logcdf", 1)[0].exp() / mass;
                    let above = model.forward(backend, "logccdf", 1)[0].exp() / mass;
                    assert!(
                        (below - want).abs() < 1e-8 && (below + above - 1.0).abs() < 1e-12,
                        "{backend} {} {} at {x}: {below} and {above}, for {want}",
                        entry.name,
                        set["args"],
                    );
                }
            }
        }
    }
}
