//! The mixture of models that best predicts observations that are left out (Yao and others, 2018).

/// For each observation, how much the slopes along two weights may differ at the end.
const TOLERANCE: f64 = 1e-9;
const MOST_MOVES: usize = 10_000;

/// Takes each model's log predictive densities. It moves weight from the least helpful model to the most, until none helps more.
pub(super) fn weights(pointwise: &[Vec<f64>]) -> Vec<f64> {
    let (models, rows) = (pointwise.len(), pointwise[0].len());
    let best = Vec::from_iter((0..rows).map(|row| pointwise.iter().map(|own| own[row]).fold(f64::MIN, f64::max)));
    let scaled = |own: &Vec<f64>| Vec::from_iter(own.iter().zip(&best).map(|(own, best)| (own - best).exp()));
    let (densities, mut weights) = (Vec::from_iter(pointwise.iter().map(scaled)), vec![1.0 / models as f64; models]);
    for _ in 0..MOST_MOVES {
        let mix = |row: usize| densities.iter().zip(&weights).map(|(own, weight)| weight * own[row]).sum::<f64>();
        let mixture = Vec::from_iter((0..rows).map(mix));
        let slope = |own: &Vec<f64>| own.iter().zip(&mixture).map(|(own, mixed)| own / mixed).sum::<f64>();
        let slopes = Vec::from_iter(densities.iter().map(slope));
        let by_slope = |a: &usize, b: &usize| slopes[*a].total_cmp(&slopes[*b]);
        let pair = (0..models).filter(|&model| weights[model] > 0.0).min_by(by_slope).zip((0..models).max_by(by_slope));
        let Some((from, to)) = pair.filter(|&(from, to)| slopes[to] - slopes[from] > TOLERANCE * rows as f64) else {
            break;
        };
        let gains = Vec::from_iter((0..rows).map(|row| (densities[to][row] - densities[from][row]) / mixture[row]));
        let curvature: f64 = gains.iter().map(|gain| gain * gain).sum();
        let slope_after = |step: f64| gains.iter().map(|gain| gain / (1.0 + step * gain).max(0.0)).sum::<f64>();
        // Newton's step, halved until it stops short of the best.
        let mut step = ((slopes[to] - slopes[from]) / curvature).min(weights[from]);
        while step > 0.0 && slope_after(step) < 0.0 {
            step /= 2.0;
        }
        weights[from] -= step;
        weights[to] += step;
    }
    weights
}
