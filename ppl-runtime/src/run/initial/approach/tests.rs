use super::*;
use crate::backends::evaluator::Evaluator;

struct Target<F>(usize, F);

impl<F: Fn(&[f64], &mut [f64]) -> f64 + Send> Evaluator for Target<F> {
    fn dim(&self) -> usize {
        self.0
    }

    fn logp_grad(&mut self, position: &[f64], gradient: &mut [f64]) -> f64 {
        self.1(position, gradient)
    }
}

fn arrive(start: &[f64], density: impl Fn(&[f64], &mut [f64]) -> f64 + Send) -> (Arrival, usize) {
    let mut target = Target(start.len(), density);
    let mut landscape = Landscape::new(&mut target, None);
    let arrival = approach(&mut landscape, start, 250, ppl_math::random::key(1, "test", "", 0, 0), &|| false);
    (arrival, landscape.evaluations())
}

#[test]
fn the_factor_squares_to_the_covariance_of_the_newton_step() {
    let mut curvature = curvature::Curvature::new(3, 8);
    curvature.learn(vec![1.0, 0.5, -0.2], vec![2.0, 0.3, 0.1]);
    curvature.learn(vec![-0.1, 0.7, 0.4], vec![0.2, 1.5, 3.0]);
    assert_eq!(curvature.secants.len(), 2);
    let normal = Normal::new(&[0.0; 3], &curvature);
    let unit = |at: usize| (0..3).map(|other| f64::from(at == other)).collect::<Vec<_>>();
    let factor = nalgebra::Matrix3::from_fn(|row, column| normal.opposite_draws(unit(column))[0][row]);
    let covariance = nalgebra::Matrix3::from_fn(|row, column| curvature.newton_step(&unit(column))[row]);
    assert!((factor * factor.transpose() - covariance).norm() < 1e-12);
    assert!((factor.determinant().ln() - normal.log_volume()).abs() < 1e-12);
}

#[test]
fn the_mass_of_a_normal_curve_is_its_volume() {
    let mass = |sd: f64| {
        let density = move |x: &[f64], gradient: &mut [f64]| {
            gradient[0] = -(x[0] - 1000.0) / (sd * sd);
            -0.5 * ((x[0] - 1000.0) / sd).powi(2)
        };
        let (arrival, evaluations) = arrive(&[0.3], density);
        assert!((arrival.position[0] - 1000.0).abs() < 4.0 * sd && evaluations < 40, "{evaluations}");
        arrival.mass
    };
    assert!((mass(10.0) - mass(0.001) - 1e4_f64.ln()).abs() < 1e-3);
}

#[test]
fn an_exponential_wall_is_left_in_few_steps() {
    // The logs of two rates, each with a Gamma(100, 1) posterior.
    let density = |x: &[f64], gradient: &mut [f64]| {
        gradient.iter_mut().zip(x).for_each(|(slope, x)| *slope = 100.0 - x.exp());
        x.iter().map(|x| 100.0 * x - x.exp()).sum()
    };
    for start in [[600.0, 300.0], [40.0, -40.0], [-300.0, 2.0]] {
        let (arrival, evaluations) = arrive(&start, density);
        assert!(arrival.position.iter().all(|x| (x - 100.0_f64.ln()).abs() < 0.5), "{:?}", arrival.position);
        assert!(evaluations < 200, "{evaluations} from {start:?}");
    }
}

#[test]
fn a_chain_does_not_begin_in_the_neck_of_a_funnel() {
    // `x[0]` is Normal(0, 3), and is the log variance of the other nine. The top is at -40.5.
    let density = |x: &[f64], gradient: &mut [f64]| {
        let precision = (-x[0]).exp();
        let squares: f64 = x[1..].iter().map(|x| x * x * precision).sum();
        gradient.iter_mut().zip(x).for_each(|(slope, x)| *slope = -x * precision);
        gradient[0] = -x[0] / 9.0 + 0.5 * (squares - 9.0);
        -0.5 * (x[0] * x[0] / 9.0 + squares + 9.0 * x[0])
    };
    let start: Vec<f64> = (1..=10).map(|at| f64::from(at).sin()).collect();
    assert!(arrive(&start, density).0.position[0] > -9.0);
}

#[test]
fn only_what_is_both_lower_and_lighter_is_negligible() {
    let arrival = |mass: f64, height: f64| Arrival { position: vec![0.0], mass, height };
    assert!(arrival(-20.0, -20.0).is_negligible_beside(&arrival(0.0, 0.0)));
    for rival in [arrival(0.0, -20.0), arrival(-20.0, 0.0), arrival(-3.0, -3.0)] {
        assert!(!rival.is_negligible_beside(&arrival(0.0, 0.0)));
    }
}
