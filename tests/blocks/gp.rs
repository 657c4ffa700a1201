use ppl::prelude::*;

use crate::support::*;

model! {
    use ppl::blocks::gp;

    model Kernels<const N: usize, const D: usize>(x: [[f64; D]; N], first: [f64; N], scales: [f64; D]) {
        #[initval(1.0)]
        stretch ~ LogNormal(0.0, 0.1);
        exp_quad = gp::exp_quad(x, 1.5, stretch * scales);
        matern12 = gp::matern12(x, 1.5, stretch * scales);
        matern32 = gp::matern32(x, 1.5, stretch * scales);
        matern52 = gp::matern52(x, 1.5, stretch * scales);
        rational_quadratic = gp::rational_quadratic(x, 1.5, 0.8 * stretch, 2.5 * stretch);
        periodic = gp::periodic(first, 1.5, 0.8 * stretch, 1.9 * stretch);
        target += 0.1 * sum(exp_quad + matern12 + matern32 + matern52 + rational_quadratic + periodic) / stretch;
    }

    model Latent<const N: usize, const R: usize>(x: [f64; N], site: [Idx<N>; R], #[observed] y: [f64; R]) {
        scale ~ LogNormal(0.0, 0.2);
        f ~ gp::Latent(gp::matern32(x, 1.2, scale));
        at_site = f[site];
        y ~ Normal(at_site, 0.5);
    }

    model Marginal<const N: usize, const G: usize>(x: [f64; N], group: [Idx<G>; N], #[observed] y: [Option<f64>; N]) {
        scale ~ LogNormal(0.0, 0.2);
        level: [f64; G] ~ Normal(0.0, 1.0);
        let process = gp::Marginal(level[group], gp::matern32(x, 1.2, scale), 0.4);
        y ~ process;
        f ~ gp::Smoothed(y, process);
        #[generated]
        again ~ process;
    }

    model Approximate<const N: usize, const M: usize>(x: [[f64; 2]; N], first: [f64; N], #[observed] y: [f64; N]) {
        scale ~ LogNormal(0.0, 0.1);
        plane ~ gp::HsgpExpQuad(x, 1.2, [scale, 1.3 * scale], M, 4.0);
        rough ~ gp::HsgpMatern12(first, 1.2, scale, 300, 4.0);
        medium ~ gp::HsgpMatern32(first, 1.2, scale, 80, 4.0);
        smooth ~ gp::HsgpMatern52(x, 1.2, scale, 900, 4.0);
        y ~ Normal(plane + rough + medium + smooth, 1.0);
    }
}

const X: [f64; 4] = [0.0, 0.6, 1.5, 2.5];
const Y: [f64; 4] = [0.3, 1.4, -0.5, 0.8];

fn covariance(x: &[f64], scale: f64) -> Matrix {
    let distances = Matrix::from_fn(x.len(), x.len(), |i, j| 3_f64.sqrt() * (x[i] - x[j]).abs() / scale);
    distances.map(|r| 1.44 * (1.0 + r) * (-r).exp())
}

#[test]
fn kernels_are_scikit_learns() {
    let x = Vec::from_iter(reference("gp.x").chunks(2).map(Vec::from));
    let first = Vec::from_iter(x.iter().map(|point| point[0]));
    let model = Kernels::<DYN, DYN>::new(x, first, vec![0.8, 1.7]).unwrap();
    model.check().skip_draws().run().unwrap();
    let point = model.initial_point().run().unwrap();
    for (name, found) in [
        ("exp_quad", point.exp_quad),
        ("matern12", point.matern12),
        ("matern32", point.matern32),
        ("matern52", point.matern52),
        ("rational_quadratic", point.rational_quadratic),
        ("periodic", point.periodic),
    ] {
        assert_close(&found.concat(), &reference(&format!("gp.{name}")), 1e-13);
    }
}

#[test]
fn a_latent_process_predicts_given_its_fitted_values() {
    let data = |x: &[f64]| Data::new().with("x", x).with("site", Vec::from_iter((0..x.len()).rev()));
    let model = Latent::bind(&data(&X).with("y", Y)).unwrap();
    model.check().run().unwrap();
    let fit = fit(&model);
    let (scale, f) = (draws(fit.posterior("scale")), draws(fit.posterior("f")));
    // Fewer points than the fit's, as many, and more; then the fit's own with another after them.
    for (new, grows) in [(&[0.3, 3.0][..], false), (&[2.0, 0.3, 3.0, -1.0], false), (&[0.2, 0.9, 1.2, 2.0, 4.0], true)]
    {
        let request = Latent::bind(&data(new)).unwrap().predictions(&fit).seed(2);
        let ahead = without_warnings(if grows { request.new_groups(["N"]) } else { request }.run());
        let predicted = draws(ahead.predictions("f"));
        assert_drawn_from(&predicted, |at| {
            Gaussian::centred(covariance(&[&X, new].concat(), scale[at][0])).given(&f[at]).part(4..4 + new.len())
        });
        assert!(draws(ahead.predictions("at_site"))[0].iter().rev().eq(&predicted[0]));
    }
    let longer = Latent::bind(&data(&[0.0, 0.6, 1.5, 2.5, 3.0])).unwrap();
    let ahead = without_warnings(longer.predictions(&fit).forecast("N").seed(2).run());
    assert_close(&draws(ahead.predictions("f"))[7][..4], &f[7], 1e-12);
    let same = without_warnings(model.predictions(&fit).seed(2).run());
    assert_close(&draws(same.predictions("f"))[7], &f[7], 1e-12);
    let other = Latent::bind(&data(&[1.0, 0.6, 1.5, 2.5, 3.0])).unwrap();
    assert_refused(other.predictions(&fit).forecast("N").run(), "does not begin with the fit's");
}

#[test]
fn labels_that_name_other_points_are_not_matched() {
    let data = |x: &[f64], names: &[&str]| Data::new().with("x", x).with("site", names).labels("N", names);
    let fit = fit(&Latent::bind(&data(&X, &["a", "b", "c", "d"]).with("y", Y)).unwrap());
    let (scale, f) = (draws(fit.posterior("scale")), draws(fit.posterior("f")));
    let predict = |x: &[f64], names: &[&str]| Latent::bind(&data(x, names)).unwrap().predictions(&fit).seed(2).run();
    let same = without_warnings(predict(&[1.5, 0.0], &["c", "a"]));
    assert_close(&draws(same.predictions("f"))[3], &[f[3][2], f[3][0]], 1e-12);
    for names in [["c", "a"], ["e", "f"]] {
        let moved = without_warnings(predict(&[1.0, 3.0], &names));
        assert_eq!(moved.predictions("f").unwrap().labels("N").unwrap(), names);
        assert_drawn_from(&draws(moved.predictions("f")), |at| {
            Gaussian::centred(covariance(&[&X[..], &[1.0, 3.0]].concat(), scale[at][0])).given(&f[at]).part(4..6)
        });
    }
}

/// The observations at each point, and then the process there.
fn joint(x: &[f64], means: &[f64], scale: f64) -> Gaussian {
    let (count, cov) = (x.len(), covariance(&[x, x].concat(), scale));
    let noise = Matrix::from_fn(2 * count, 2 * count, |i, j| if i == j && i < count { 0.16 } else { 0.0 });
    Gaussian::new(means.iter().copied().chain(std::iter::repeat(0.0)), cov + noise)
}

#[test]
fn a_marginal_process_predicts_given_its_observations() {
    let y = [0.3, f64::NAN, -0.5, 0.8];
    let data = Data::new().with("x", X).with("group", ["p", "q", "q", "p"]);
    let model = Marginal::bind(&data.with("y", y.map(|y| (!y.is_nan()).then_some(y)))).unwrap();
    model.check().run().unwrap();
    let at = position(3);
    let prior = Gaussian::centred(Matrix::from_diagonal(&[0.04, 1.0, 1.0].to_vec().into())).logp(&at);
    let expected = prior + joint(&X, &[at[1], at[2], at[2], at[1]], at[0].exp()).logp(&y);
    assert_close(&[model.density().logp(&at)], &[expected], 1e-12);

    let fit = fit(&model);
    let (scale, level) = (draws(fit.posterior("scale")), draws(fit.posterior("level")));
    let given = |at: usize, x: &[f64]| {
        let means = Vec::from_iter((0..x.len()).map(|n| level[at][usize::from(n != 0 && n != 3)]));
        joint(x, &means, scale[at][0]).given(&y)
    };
    let both = |y: Vec<Vec<f64>>, f: Vec<Vec<f64>>| Vec::from_iter(y.into_iter().zip(f).map(|(y, f)| [y, f].concat()));
    assert_drawn_from(&both(draws(fit.posterior("y")), draws(fit.posterior("f"))), |at| given(at, &X));

    let new = Marginal::bind(&Data::new().with("x", [0.9, 3.2]).with("group", ["q", "q"])).unwrap();
    let ahead = without_warnings(new.predictions(&fit).seed(2).run());
    let predicted = both(draws(ahead.predictions("y")), draws(ahead.predictions("f")));
    assert_drawn_from(&predicted, |at| given(at, &[&X[..], &[0.9, 3.2]].concat()).part([4, 5, 10, 11]));

    let again = random_points(&model, &Initvals::new().set("scale", 0.9).set("level", [1.0, -1.0]))
        .into_iter()
        .map(|point| point.again);
    assert_all_drawn_from(&Vec::from_iter(again), &joint(&X, &[1.0, -1.0, -1.0, 1.0], 0.9).part(0..4));

    let replicated = without_warnings(model.posterior_predictive(&fit).seed(2).run());
    assert_drawn_from(&draws(replicated.posterior_predictive("y")), |at| {
        joint(&X, &[0, 1, 1, 0].map(|group| level[at][group]), scale[at][0]).part(0..4)
    });
}

fn points(x: &[[f64; 2]], size: usize) -> Data {
    Data::new().with("x", x).with("first", Vec::from_iter(x.iter().map(|point| point[0]))).dim("M", size)
}

const PLANE: [[f64; 2]; 4] = [[0.0, 0.3], [0.6, -1.0], [1.5, 1.0], [2.5, 0.4]];

#[test]
fn the_approximation_has_the_kernels_covariance_and_keeps_its_box() {
    let model = Approximate::bind(&points(&PLANE, 400).with("y", Y)).unwrap();
    model.check().skip_draws().run().unwrap();
    // In draw k only the kth weight of each process is not 0, so the draws are the basis functions.
    let mut fit = model.sample().chains(1).tune(0).draws(1).seed(1).quiet(true).run().unwrap();
    fit.remove("posterior");
    fit = fit.with("posterior", ppl::trace::Array::from_draws("scale", &[1, 900], vec![1.0; 900]).unwrap()).unwrap();
    for (name, size) in [("plane.z", 400), ("rough.z", 300), ("medium.z", 80), ("smooth.z", 900)] {
        let weights = Vec::from_iter((0..900 * size).map(|at| f64::from(at / size == at % size)));
        fit = fit.with("posterior", ppl::trace::Array::from_draws(name, &[1, 900, size], weights).unwrap()).unwrap();
    }
    let new = [[1.0, 0.0], [1.2, 0.5], [2.0, -0.5]];
    let predict = |x: &[[f64; 2]]| Approximate::bind(&points(x, 400)).unwrap().predictions(&fit).seed(1).run();
    let (here, there) = (without_warnings(predict(&PLANE)), without_warnings(predict(&new)));
    type Kernel = fn(f64, f64) -> f64;
    let kernels: [(&str, f64, Kernel); 4] = [
        // The nearest wall of the box takes 1.44 exp(-(6 / 1.3)² / 2) = 3.4e-5 from a variance.
        ("plane", 4e-5, |a, b| (-0.5 * (a * a + b * b / 1.69)).exp()),
        ("rough", 1e-2, |a, _| (-a.abs()).exp()),
        ("medium", 2e-4, |a, _| (1.0 + 3_f64.sqrt() * a.abs()) * (-(3_f64.sqrt()) * a.abs()).exp()),
        ("smooth", 1e-3, |a, b| [5_f64.sqrt() * a.hypot(b)].map(|r| (1.0 + r + r * r / 3.0) * (-r).exp())[0]),
    ];
    let x = [&PLANE[..], &new].concat();
    for (name, tolerance, kernel) in kernels {
        let (here, there) = (draws(here.predictions(name)), draws(there.predictions(name)));
        let basis = Matrix::from_fn(7, 900, |n, k| if n < 4 { here[k][n] } else { there[k][n - 4] });
        let exact = Matrix::from_fn(7, 7, |i, j| 1.44 * kernel(x[i][0] - x[j][0], x[i][1] - x[j][1]));
        assert_close((&basis * basis.transpose()).as_slice(), exact.as_slice(), tolerance);
    }
    assert_refused(
        predict(&[[1.0, 0.0], [6.5, 0.0]]),
        "input 1 has the coordinate 6.5, outside the approximation's box",
    );
}

#[test]
fn the_approximation_refuses_what_makes_no_box() {
    assert_refused(Approximate::bind(&points(&PLANE, 20)), "`gp::HsgpExpQuad`, for `plane`: `size` counts");
    let flat = points(&[[0.0, 1.0], [2.0, 1.0]], 16);
    assert_refused(Approximate::bind(&flat.clone().with("y", [0.0, 1.0])), "coordinate 1 is the same in all");
    assert_refused(Approximate::bind(&flat).unwrap().prior_predictive().run(), "coordinate 1 is the same in all");
}
