//! The density is that of all the rows, however they are divided, or else every rank learns why not.

use ppl::ErrorKind;
use ppl::prelude::*;

use crate::launch::{assert_near, assert_says, at_point, on_ranks};
use crate::models::{Mean, ROWS, Sales, half, measured, measurements, sales};

type AnySales = Sales<DYN, DYN, DYN>;

#[test]
fn the_density_is_the_unsharded_one() {
    on_ranks(3, |mut ranks, _| {
        let (rank, whole) = (ranks.rank(), AnySales::from_data(&sales(0..ROWS)).unwrap());
        // Even thirds, no rows on the first rank or on the last, and a rank whose one row has no spread.
        for ends in [[0, 10, 20, ROWS], [0, 0, 14, ROWS], [0, 21, ROWS, ROWS], [0, 1, 2, ROWS]] {
            let Some(model) = ranks.shard::<AnySales>(&sales(ends[rank]..ends[rank + 1]), "N").unwrap() else {
                continue;
            };
            let scalar = || model.density().backend(Backend::Scalar);
            for (point, mut density) in
                [model.density(), scalar(), scalar().gradient(Gradient::Forward)].into_iter().enumerate()
            {
                assert_near(&at_point(&mut density, point), &at_point(&mut whole.density(), point), 1e-12);
            }
        }
    });
}

#[test]
fn each_row_sums_its_own_states() {
    on_ranks(2, |mut ranks, _| {
        let data = measurements(half(ranks.rank())).with("shift", 0.5);
        let Some(model) = ranks.shard::<Mean<DYN>>(&data, "N").unwrap() else { return };
        let normal =
            |x: f64, mean: f64, sd: f64| (-0.5 * ((x - mean) / sd).powi(2)).exp() / sd / std::f64::consts::TAU.sqrt();
        let (mu, sd) = (0.8, 1.4);
        let row = |row| {
            (0.7 * normal(measured(row), mu, sd) + 0.3 * normal(measured(row), mu + 0.5, sd)) * normal(1.0, 1.0, 1.0)
        };
        let expected = normal(mu, 1.0, 0.5).ln() + (0..ROWS).map(|at| row(at).ln()).sum::<f64>();
        assert_near(&[model.density().logp(&[mu])], &[expected], 1e-12);
        assert_eq!(model.density().logp(&[-3.0]), f64::NEG_INFINITY);
    });
}

#[test]
fn a_mistake_on_one_rank_reaches_all() {
    on_ranks(2, |mut ranks, _| {
        let (rank, own) = (ranks.rank(), sales(half(ranks.rank())));
        let mut refused = |spoilt: Data, parts: &[&str]| {
            let result = ranks.shard::<AnySales>(if rank == 1 { &spoilt } else { &own }, "N").map(drop);
            assert_eq!(result.as_ref().map_err(ppl::Error::kind), Err(ErrorKind::Data));
            assert_says(result, parts);
        };
        let (edit, rows) = (|| own.clone(), half(1).len());
        refused(edit().without("area"), &["on rank 1: the data has no `area`"]);
        refused(edit().without("price"), &["on rank 1", "`price` was not given"]);
        refused(edit().with("area", vec![f64::NAN; rows]), &["on rank 1", "`area[0]`"]);
        refused(edit().with("area", vec![-1.0; rows]), &["the pinned `centre` comes to NaN"]);
        refused(edit().with("survey", 4.5), &["`survey` must agree", "rank 1"]);
        refused(edit().with("wealth", [2.0, -1.0, 0.5, 1.5]), &["`wealth` must agree"]);
        refused(edit().labels("G", ["York", "Hull", "Leeds", "Bath"]), &["the labels of `G`"]);
        refused(edit().with("town", vec![0; rows]), &["`town` holds labels on rank 0, but positions on rank 1"]);
        refused(edit().matrix("design", ["kinds", "area"]), &["`design` is made of other columns on rank 1"]);

        assert_says(ranks.shard::<AnySales>(&sales(0..ROWS), "N"), &["every rank has the same 30 rows"]);
        assert_says(ranks.shard::<AnySales>(&own, "M"), &["no dimension `M`", "`N`, `G`, `K`"]);
        assert_says(ranks.shard::<AnySales>(&own, "K"), &["cannot be sharded along `K`", "`effects` is a latent"]);
        let gap = measurements(rank..rank + 2).with("noise", [Some(1.0), (rank == 0).then_some(1.0)]);
        assert_says(ranks.shard::<Mean<DYN>>(&gap, "N"), &["on rank 1: `noise[1]` is missing", "drop_missing"]);
        let straddling = measurements(rank..rank + 2).labels("N", [["Ann", "Bo"], ["Bo", "Cy"]][rank]);
        assert_says(ranks.shard::<Mean<DYN>>(&straddling, "N"), &["ranks 0 and 1 both have the row \"Bo\" of `N`"]);
        assert_eq!(ranks.shard::<AnySales>(&own, "N").unwrap().is_some(), rank == 0);
    });
}

#[test]
fn files_are_coded_as_one_and_noted_once() {
    let printed = on_ranks(2, |mut ranks, folder| {
        let (rank, header) = (ranks.rank(), "town,kind,area,floor,price\n");
        let read = |name: &str, rows: &str| {
            let path = folder.join(format!("{name}-{rank}.csv"));
            std::fs::write(&path, format!("{header}{rows}")).unwrap();
            let data = Data::read(path).unwrap().drop_missing(["area"]).dummies("design", ["kind"]);
            data.with("wealth", [1.0, 2.0]).with("survey", 4.0)
        };
        // Each has one kind, and so no dummy of its own.
        let parts = ["York,semi,50,1,4\nYork,semi,70,2,5\n", "Bath,flat,40,1,3\nBath,flat,,1,3\n"];
        let all = read("all", &parts.concat().replace("Bath,flat,,1,3\n", ""));
        if let Some(model) = ranks.shard::<AnySales>(&read("part", parts[rank]), "N").unwrap() {
            let whole = AnySales::from_data(&all).unwrap();
            assert_near(&at_point(&mut model.density(), 0), &at_point(&mut whole.density(), 0), 1e-12);
        }
        let misspelt = read("misspelt", ["York,semi,50,1,4\n", "york,semi,40,1,3\n"][rank]);
        assert_says(ranks.shard::<AnySales>(&misspelt, "N"), &["\"york\" and \"York\"", "on different ranks"]);
        let unplaced = read("part", parts[rank]).rename("design", "kinds").matrix("design", ["kinds", "floor"]);
        assert_says(ranks.shard::<AnySales>(&unplaced, "N"), &["different levels of `kind`", ".labels("]);
    });
    if let Some(printed) = printed {
        assert_eq!(printed.matches("note: ").count(), 1, "{printed}");
        assert!(printed.contains("note: on rank 1: 1 row was dropped"), "{printed}");
    }
}
