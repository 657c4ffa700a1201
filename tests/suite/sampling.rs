//! `model.sample()`: its answers, its options and what the trace records.

use ppl::ErrorKind;
use ppl::prelude::*;
use ppl::trace::ChainStatus;

model! {
    /// With y = [1, 3] the posterior of mu is N(4/3, sqrt(1/3)), and that of scale is its prior.
    pub model Conjugate<const N: usize>(#[observed] y: [Option<f64>; N], prior_sd: f64) {
        mu ~ Normal(0.0, prior_sd);
        scale ~ HalfNormal(1.0);
        double = 2.0 * mu;
        y ~ Normal(mu, 1.0);
    }

    /// A recurrence, whose chains run in SIMD lanes.
    pub model Smoothing<const T: usize>(#[observed] y: [f64; T]) {
        rate ~ Beta(2.0, 2.0);
        sigma ~ HalfNormal(1.0);
        let mut level = 0.0;
        for t in 0..T {
            y[t] ~ Normal(level, sigma);
            level = level + rate * (y[t] - level);
        }
    }

    pub model Wide<const K: usize>() {
        x: [f64; K] ~ Normal(0.0, 1.0);
        first = x[0];
    }
}

pub fn conjugate() -> Conjugate<3> {
    Conjugate::new([Some(1.0), None, Some(3.0)], 1.0).unwrap()
}

pub fn smoothing() -> Smoothing<6> {
    Smoothing::new([0.3, 0.9, 1.4, 1.1, 1.9, 2.2]).unwrap()
}

pub fn short(model: &impl Model) -> Sampling {
    model.sample().tune(60).draws(40).seed(1).quiet(true)
}

fn draws(fit: &Trace, name: &str) -> Vec<f64> {
    fit.posterior(name).unwrap().to_f64()
}

#[track_caller]
fn assert_refused(request: Sampling, words: &str) {
    let error = request.run().unwrap_err();
    assert!(error.to_string().contains(words), "{error}");
    assert!(error.trace().is_none());
}

#[track_caller]
fn assert_conjugate_posterior(fit: &Trace) {
    let summary = fit.summary();
    let half_normal_mean = (2.0 / std::f64::consts::PI).sqrt();
    for (name, mean, variance) in [
        ("mu", 4.0 / 3.0, 1.0 / 3.0),
        ("y[1]", 4.0 / 3.0, 4.0 / 3.0),
        ("scale", half_normal_mean, 1.0 - half_normal_mean.powi(2)),
    ] {
        let row = summary.get(name).unwrap();
        assert!((row.mean - mean).abs() < 4.5 * row.mcse_mean, "{row:?}");
        assert!((row.sd - f64::sqrt(variance)).abs() < 4.5 * row.mcse_sd, "{row:?}");
    }
}

#[test]
fn the_posterior_is_the_closed_form_by_every_route() -> ppl::Result<()> {
    let request = conjugate().sample().tune(300).draws(500).seed(1).quiet(true);
    assert_conjugate_posterior(&request.clone().run()?);
    assert_conjugate_posterior(&request.clone().gradient(Gradient::Forward).run()?);
    assert_conjugate_posterior(&request.sampler("nuts[scalar]".parse()?).run()?);
    Ok(())
}

#[test]
fn the_trace_says_what_ran_and_on_what() -> ppl::Result<()> {
    let nuts = Nuts::new().target_accept(0.7).metric(Metric::Diagonal);
    let request = short(&conjugate()).chains(2).target_accept(0.9).sampler(nuts.into());
    let fit = request.backend(Backend::Scalar).save_warmup(true).log_likelihood(true).run()?;
    let attribute = |name| fit.attribute(name).unwrap().to_string();
    assert_eq!(
        ["model", "sampler", "backend", "gradient", "seed", "tuning_steps"].map(attribute),
        ["Conjugate", "nuts", "scalar", "reverse", "1", "60"]
    );
    assert_eq!(attribute("sampler_options"), "metric=diagonal, target_accept=0.9, max_depth=10");
    assert_eq!(fit.chains()[1].attribute("metric").unwrap().to_string(), "diagonal");
    for name in ["diverging", "energy", "reached_max_treedepth", "lp", "tree_depth"] {
        assert_eq!(fit.sample_stats(name)?.shape(), [2, 40]);
    }
    assert_eq!(fit.warmup_posterior("mu")?.shape(), [2, 60]);
    assert_eq!(fit.constant_data("prior_sd")?.to_f64(), [1.0]);
    assert_eq!(fit.observed_data("y")?.to_f64()[2], 3.0);

    let steps = |array: &ppl::trace::Array, draws: usize| array.to_f64()[..draws].iter().sum::<f64>();
    assert_eq!(
        fit.chains()[0].attribute("leapfrog_steps").unwrap().as_f64(),
        Some(steps(fit.warmup_sample_stats("n_steps")?, 60) + steps(fit.sample_stats("n_steps")?, 40))
    );

    let pointwise = fit.log_likelihood("y")?;
    assert_eq!(pointwise.shape(), [2, 40, 2]);
    for (mu, pair) in draws(&fit, "mu").iter().zip(pointwise.to_f64().chunks(2)) {
        let expected = -0.5 * (3.0 - mu).powi(2) - 0.5 * std::f64::consts::TAU.ln();
        assert!((pair[1] - expected).abs() < 1e-12);
    }
    Ok(())
}

#[test]
fn draws_depend_on_the_seed_and_not_on_what_is_kept() -> ppl::Result<()> {
    let all = short(&conjugate()).run()?;
    assert_eq!(all, short(&conjugate()).run()?);
    let one = short(&conjugate()).variables(["double"]).save_warmup(true).run()?;
    assert_eq!(draws(&one, "double"), draws(&all, "double"));
    assert!(one.posterior("mu").is_err());
    let mu = draws(&all, "mu");
    assert_ne!(mu[..40], mu[40..80]);
    assert_ne!(mu, draws(&short(&conjugate()).seed(2).run()?, "mu"));

    let unseeded = conjugate().sample().tune(10).draws(5).quiet(true);
    let first = unseeded.clone().run()?;
    assert_ne!(first, unseeded.clone().run()?);
    let seed = first.attribute("seed").unwrap().as_u64().unwrap();
    assert_eq!(first, unseeded.seed(seed).run()?);
    Ok(())
}

#[test]
fn chains_run_by_number_merge_into_the_whole_run() -> ppl::Result<()> {
    for request in [short(&conjugate()), short(&smoothing())] {
        let request = request.save_warmup(true);
        let parts = [vec![9, 1, 2], vec![0], (3..9).collect()]
            .map(|numbers| request.clone().chain_numbers(numbers).run().unwrap());
        assert_eq!(Trace::merge(parts)?, request.chains(10).run()?);
    }
    Ok(())
}

#[test]
fn each_chain_begins_where_it_was_told() -> ppl::Result<()> {
    let starts = [2.0, 200.0].map(|scale| Initvals::new().set("scale", scale));
    let fit = short(&conjugate()).chains(2).initvals(&starts).run()?;
    let began = fit.initial_point("scale")?.to_f64();
    assert!((began[0] - 2.0).abs() < 1e-12 && (began[1] - 200.0).abs() < 1e-10);
    let mu = fit.initial_point("mu")?.to_f64();
    assert!(mu[0] != mu[1] && mu.iter().all(|mu| mu.abs() <= 1.0));

    // Every element of the gradient is 0 at this start.
    let fit = short(&Wide::<2>::new()?).jitter(false).run()?;
    assert_eq!(fit.initial_point("x")?.to_f64(), [0.0; 8]);
    assert!(fit.summary().get("x[1]")?.sd > 0.5);
    Ok(())
}

#[test]
fn a_chain_that_cannot_start_loses_no_other() -> ppl::Result<()> {
    let mut starts = vec![Initvals::new(); 4];
    starts[2] = Initvals::new().set("scale", -1.0);
    let error = short(&conjugate()).initvals(&starts).run().unwrap_err();
    let message = error.to_string();
    assert!(message.contains("chain 2") && message.contains("scale"), "{message}");
    let fit = error.into_trace()?;
    assert!(!fit.is_complete() && !fit.verdict().is_ok());
    assert!(matches!(fit.chains()[2].status, ChainStatus::Failed(_)));
    let (partial, whole) = (draws(&fit, "mu"), draws(&short(&conjugate()).run()?, "mu"));
    assert_eq!((&partial[..80], &partial[120..]), (&whole[..80], &whole[120..]));
    assert!(partial[80..120].iter().all(|draw| draw.is_nan()));

    let error = short(&conjugate()).initvals(&starts[2]).run().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Start);
    Ok(())
}

#[test]
fn bad_requests_are_refused_before_sampling() {
    let request = || short(&conjugate());
    let nuts = |nuts: Nuts| request().sampler(nuts.into());
    assert_refused(request().chains(0), "from 1 to 10000 chains");
    assert_refused(request().chains(usize::MAX), "from 1 to 10000 chains");
    assert_refused(request().draws(0), "draws must be at least 1");
    assert_refused(request().tune(usize::MAX), "tune and draws together");
    assert_refused(request().variables(["nu"]), "nu");
    assert_refused(request().initvals(Initvals::new().set("xx", 1.0)), "xx");
    assert_refused(request().initvals(vec![Initvals::new(); 3]), "3 entries");
    assert_refused(request().chain_numbers([1, 1]), "twice");
    assert_refused(request().chains(4).chain_numbers([4]), "no chain 4");
    assert_refused(conjugate().sample().chain_numbers([0]), "seed");
    assert_refused(nuts(Nuts::new().target_accept(f64::NAN)), "target_accept");
    assert_refused(nuts(Nuts::new().max_depth(0)), "max_depth");
    assert_refused(nuts(Nuts::new().initial_step_size(-1.0)), "initial_step_size");

    let wide = |size| Wide::<DYN>::from_data(&Data::new().dim("K", size)).unwrap();
    assert_refused(short(&wide(2)).log_likelihood(true), "no pointwise log likelihood");
    assert_refused(short(&wide(5000)).sampler(Nuts::new().metric(Metric::Dense).into()), "4096");
    let huge = short(&wide(5000)).draws(1_000_000_000);
    assert_refused(huge.clone(), "160.4 TB");
    assert_refused(huge, ".store(path)");
}

#[cfg(feature = "nutpie")]
mod nutpie {
    use super::*;

    #[test]
    fn exact_samplers_give_the_closed_form() -> ppl::Result<()> {
        let typed = [Nutpie::new().low_rank(true), Nutpie::walnuts()].map(Sampler::from);
        for sampler in typed.into_iter().chain(["nutpie[scalar]".parse()?]) {
            let fit = short(&conjugate()).tune(200).draws(300).sampler(sampler).run()?;
            assert_conjugate_posterior(&fit);
            assert_eq!(fit.attribute("sampler").unwrap().to_string(), "nutpie");
            for name in ["lp", "energy", "tree_depth", "n_steps", "acceptance_rate", "step_size"] {
                assert!(fit.sample_stats(name)?.to_f64().iter().any(|&x| x != 0.0), "{name}");
            }
        }
        Ok(())
    }

    #[test]
    fn every_sampler_starts_where_the_gradient_is_zero() -> ppl::Result<()> {
        for nutpie in [Nutpie::new(), Nutpie::walnuts(), Nutpie::mclmc()] {
            for low_rank in [false, true] {
                let request = short(&Wide::<4>::new()?).chains(1).tune(100).draws(400);
                let fit = request.jitter(false).sampler(nutpie.low_rank(low_rank).into()).run()?;
                assert_eq!(fit.initial_point("x")?.to_f64(), [0.0; 4]);
                let row = fit.summary().get("x[0]")?.clone();
                assert!((row.sd - 1.0).abs() < 4.5 * row.mcse_sd, "{nutpie:?} {row:?}");
            }
        }
        Ok(())
    }

    /// With one leapfrog step to a draw, a draw that moved has the largest energy error of its
    /// trajectory, and from a standard normal that error follows from the step size and the two ends.
    #[test]
    fn statistics_are_those_of_their_own_draw() -> ppl::Result<()> {
        let request = short(&Wide::<1>::new()?).sampler(Nutpie::new().max_depth(1).into()).chains(8);
        // nuts-rs takes its first metric from the gradient, which is -1 here, and keeps it without warm-up.
        let fit = request.tune(0).initvals(Initvals::new().set("x", [1.0])).jitter(false).run()?;
        let [step, error, largest] =
            ["step_size", "energy_error", "max_energy_error"].map(|name| fit.sample_stats(name).unwrap().to_f64());
        let (x, mut moves) = (fit.posterior("x")?.to_f64(), [0, 0]);
        for (at, &to) in x.iter().enumerate() {
            let is_first = at % fit.chains()[0].draws == 0;
            let from = if is_first { 1.0 } else { x[at - 1] };
            if to != from {
                moves[usize::from(is_first)] += 1;
                let expected = step[at].powi(2) / 8.0 * (to * to - from * from);
                assert!((error[at] - expected).abs() < 1e-10, "draw {at}: {} and {expected}", error[at]);
                assert!((largest[at] - expected).abs() < 1e-10, "draw {at}: {} and {expected}", largest[at]);
            }
        }
        assert!(moves[0] > 20 && moves[1] > 0, "{moves:?}");
        Ok(())
    }

    #[test]
    fn mclmc_alone_is_called_experimental() -> ppl::Result<()> {
        for (nutpie, warned) in [(Nutpie::mclmc(), true), (Nutpie::new(), false)] {
            let fit = short(&conjugate()).sampler(nutpie.into()).run()?;
            assert_eq!(fit.verdict().to_string().contains("highly experimental"), warned);
        }
        Ok(())
    }

    #[test]
    fn the_verdict_sees_the_depth_limit() -> ppl::Result<()> {
        let fit = short(&conjugate()).sampler(Nutpie::new().max_depth(1).into()).run()?;
        assert!(fit.sample_stats("reached_max_treedepth")?.to_bool().contains(&true));
        assert!(fit.verdict().to_string().contains("depth"));
        Ok(())
    }

    #[test]
    fn an_option_of_another_method_is_refused() {
        let request = |nutpie: Nutpie| short(&conjugate()).sampler(nutpie.into());
        assert_refused(request(Nutpie::mclmc().target_accept(0.9)), "MCLMC");
        assert_refused(request(Nutpie::new().step_size(0.1)), "mclmc");
    }
}
