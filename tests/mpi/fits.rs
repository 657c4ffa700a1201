//! Fits of sharded models, and what can be done with them afterwards.

use ppl::prelude::*;

use crate::launch::{assert_near, assert_says, on_ranks};
use crate::models::{Mean, ROWS, Sales, half, measured, measurements, sales};

type AnySales = Sales<DYN, DYN, DYN>;

#[test]
fn each_method_finds_a_conjugate_posterior() {
    on_ranks(2, |mut ranks, _| {
        let data = measurements(half(ranks.rank()));
        let Some(model) = ranks.shard::<Mean<DYN>>(&data, "N").unwrap() else { return };
        let precision = 4.0 + ROWS as f64;
        let (mean, sd) = ((4.0 + (0..ROWS).map(measured).sum::<f64>()) / precision, precision.sqrt().recip());
        let sample = || model.sample().tune(100).draws(150).seed(1).quiet(true);
        let fits = [
            sample().run(),
            sample().sampler("chees".parse().unwrap()).run(),
            model.laplace().draws(600).seed(1).run(),
            model.pathfinder().draws(600).paths(2).seed(1).run(),
        ];
        let fits = fits.map(|fit| fit.unwrap().posterior("mu").unwrap().to_f64());
        for draws in &fits {
            let scores = Vec::from_iter(draws.iter().map(|draw| (draw - mean) / sd));
            let moment = |power| scores.iter().map(|score| score.powi(power)).sum::<f64>() / scores.len() as f64;
            assert_near(&[moment(1), moment(2)], &[0.0, 1.0], 0.2);
        }
        assert_near(&[model.optimise().seed(1).run().unwrap().point.mu], &[mean], 1e-6);
        // The chains' threads reach the other rank in any order.
        assert_eq!(sample().run().unwrap().posterior("mu").unwrap().to_f64(), fits[0]);
    });
}

#[test]
fn a_stored_fit_holds_no_rows_and_predicts_with_their_statistics() {
    on_ranks(2, |mut ranks, folder| {
        let data = sales(half(ranks.rank()));
        let Some(model) = ranks.shard::<AnySales>(&data, "N").unwrap() else { return };
        let whole = AnySales::from_data(&sales(0..ROWS)).unwrap();
        let mode = model.optimise().condition("tau", 0.5).seed(1).run().unwrap();
        let expected = whole.optimise().condition("tau", 0.5).seed(1).run().unwrap();
        assert_near(&[mode.log_density, mode.point.per_row], &[expected.log_density, expected.point.per_row], 1e-7);

        let (path, sample) =
            (folder.join("fit.zarr"), || model.sample().chains(1).tune(20).draws(5).seed(1).quiet(true));
        assert_says(sample().log_likelihood(true).run(), &["sharded", "log likelihood"]);
        assert_says(sample().variables(["mu"]).run(), &["`mu` runs along the sharded rows"]);
        let late = sample();
        sample().log_prior(true).store(&path).run().unwrap();
        drop(model);
        assert_says(late.run(), &["`Sharded` model was dropped"]);

        let fit = Trace::load(&path).unwrap();
        assert!(
            fit.posterior("mu").is_err() && fit.constant_data("area").is_err() && fit.observed_data("price").is_err()
        );
        assert_eq!(fit.posterior("base").unwrap().labels("G").unwrap(), ["Bath", "Hull", "Leeds", "York"]);
        assert_eq!(fit.posterior("effects").unwrap().labels("K").unwrap(), ["kind_flat", "kind_semi", "floor"]);

        // Rows 0 and 1 are a semi in York and one in Hull, on floors 0 and 1.
        let new = AnySales::from_data(&sales(0..2).with("wealth", [-1.0, 1.0]).without("price")).unwrap();
        let predicted = new.predictions(&fit).variables(["mu"]).seed(2).run().unwrap();
        let all = sales(0..ROWS);
        let logged = Vec::from_iter(all.to_f64("area").unwrap().into_iter().map(f64::ln));
        let centre = logged.iter().sum::<f64>() / ROWS as f64;
        let spread = (logged.iter().map(|x| (x - centre).powi(2)).sum::<f64>() / (ROWS - 1) as f64).sqrt();
        let [base, slope, effects] = ["base", "slope", "effects"].map(|name| fit.posterior(name).unwrap().to_f64());
        let design = all.to_f64("design").unwrap();
        let mean = |column: usize| design.iter().skip(column).step_by(3).sum::<f64>() / ROWS as f64;
        let expected = [(0, 3), (1, 1)].map(|(row, town)| {
            let designed: f64 = (0..3).map(|column| (design[3 * row + column] - mean(column)) * effects[column]).sum();
            base[town] + slope[0] * (logged[row] - centre) / spread + designed
        });
        assert_near(&predicted.predictions("mu").unwrap().to_f64()[..2], &expected, 1e-12);
    });
}
