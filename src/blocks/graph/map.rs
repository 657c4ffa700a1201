//! Checks a list of edges, and finds its components.

use std::collections::HashMap;

pub(super) struct Map {
    /// Each list is in increasing order.
    pub neighbours: Vec<Vec<usize>>,
    /// For each area, the first area of its component.
    pub component: Vec<usize>,
    /// No component's normalised Laplacian has a smaller eigenvalue, other than 0.
    pub least_spectral_gap: f64,
}

impl Map {
    pub fn new(from: &[f64], to: &[f64], areas: usize) -> Result<Self, String> {
        let neighbours = neighbours(from, to, areas)?;
        let (mut component, mut least_spectral_gap) = (vec![usize::MAX; areas], 1.0_f64);
        for first in 0..areas {
            if component[first] != usize::MAX {
                continue;
            }
            component[first] = first;
            let (mut ring, mut rings, mut volume) = (vec![first], 0, 0);
            while !ring.is_empty() {
                rings += 1;
                for &next in std::mem::take(&mut ring).into_iter().flat_map(|area| &neighbours[area]) {
                    volume += 1;
                    if std::mem::replace(&mut component[next], first) == usize::MAX {
                        ring.push(next);
                    }
                }
            }
            // The gap is at least 1 over the diameter times the sum of the degrees (Chung, 1997, lemma 1.9).
            least_spectral_gap = least_spectral_gap.min(0.5 / (f64::from(rings) * f64::from(volume)));
        }
        Ok(Self { neighbours, component, least_spectral_gap })
    }
}

fn neighbours(from: &[f64], to: &[f64], areas: usize) -> Result<Vec<Vec<usize>>, String> {
    let (mut neighbours, mut seen) = (vec![Vec::new(); areas], HashMap::new());
    for (edge, (&from, &to)) in from.iter().zip(to).enumerate() {
        if let Some(end) = [from, to].into_iter().find(|end| !(0.0..areas as f64).contains(end)) {
            return Err(format!("edge {edge} leads to area {end}, outside the allowed range 0..{areas}"));
        }
        let (from, to) = (from as usize, to as usize);
        if from == to {
            return Err(format!("edge {edge} joins area {from} to itself, counting from 0; leave it out"));
        }
        if let Some(earlier) = seen.insert((from.min(to), from.max(to)), edge) {
            return Err(format!(
                "edges {earlier} and {edge} both join areas {from} and {to}, counting from 0; list each pair of \
                 neighbours once, in either direction"
            ));
        }
        neighbours[from].push(to);
        neighbours[to].push(from);
    }
    neighbours.iter_mut().for_each(|list| list.sort_unstable());
    Ok(neighbours)
}
