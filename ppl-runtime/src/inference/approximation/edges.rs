//! Tells a real mode from a climb that has run off: to the edge of a support, or without end.

use super::bends::Bend;
use super::request::Search;
use super::summit::{ENDLESS, Ending, NEARLY_FLAT, Summit, noise};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::sorting::Arrange;
use crate::base::wording::quoted_list;
use crate::run::initial::approach::climb::Point;
use crate::run::initial::approach::landscape::Landscape;
use crate::run::record::Recorder;

/// A coordinate further from 0 than this may be on its way to infinity.
const FAR: f64 = 6.0;

/// How many of those are tried one by one.
const MOST_TRIED: usize = 16;

pub(super) struct Judge<'a> {
    search: &'a Search<'a>,
    summit: &'a Summit,
    recorder: Recorder,
}

impl<'a> Judge<'a> {
    pub fn new(search: &'a Search<'a>, summit: &'a Summit) -> Self {
        let mut recorder = Recorder::new(&search.model, search.backend);
        recorder.record(&summit.point.position, search.seed, 0, 0);
        Self { search, summit, recorder }
    }

    /// What is doubtful about the summit as a mode, or an error if there is clearly none.
    pub fn warnings(&self, landscape: &mut Landscape<'_>) -> Result<Vec<String>> {
        let Summit { point, ending, curvature, left_a_saddle, .. } = self.summit;
        let mut far = Vec::from_iter((0..point.position.len()).filter(|&at| point.position[at].abs() > FAR));
        far.arrange_by(|&a, &b| point.position[b].abs().total_cmp(&point.position[a].abs()));
        // A scale may have shrunk until rounding stopped it. That shows in what it squeezes.
        let digits = if *ending == Ending::Top { 1e-14 } else { 1e-8 };
        let room = |at: usize| self.summit.scales[at] / (point.position[at].abs() + 1e-20);
        let is_spike = (0..point.position.len()).any(|at| room(at) < digits);
        let squeezer = far.iter().copied().filter(|_| is_spike).max_by(|&a, &b| room(a).total_cmp(&room(b)));
        let mut is_rising = |at: usize| {
            // At the bottom of a funnel, rounding can make the curvature look like that of a top.
            let mut still_gains = || {
                let mut moved = point.position.clone();
                moved[at] += 0.01_f64.copysign(point.gradient[at]);
                Point::at(landscape, moved).height > point.height + 1e-5
            };
            let is_steep = !self.is_its_own_value(at) && point.gradient[at].abs() > 0.01;
            point.position[at].abs() >= ENDLESS || is_steep && (*ending != Ending::Top || still_gains())
        };
        if let Some(at) = far.iter().copied().take(MOST_TRIED).find(|&at| is_rising(at)).or(squeezer) {
            return Err(self.no_mode(
                format!("its density seems to be unbounded, for it kept rising as {}", self.course(at)),
                "That is so of a scale whose values can all be the same, as in a centred hierarchy",
            ));
        }
        let free = self.free_to_go(landscape, &far);
        if let Some(&at) = free.iter().find(|&&at| self.grows(at)) {
            let finding = format!("its density never falls as {}", self.course(at));
            return Err(self.no_mode(finding, "The data does not bound it, so it needs a prior that does"));
        }
        let mut warnings = Vec::new();
        if !free.is_empty() {
            let names = quoted_list(free.iter().map(|&at| self.name(at)));
            warnings.push(format!("the mode is on the edge of the support of {names}"));
        }
        let flattest = curvature.as_ref().map(|(precision, bend)| (bend, &precision.scales));
        match (ending, flattest) {
            (Ending::Saddle, Some((bend, scales))) => {
                warnings.push(format!(
                    "this is a saddle and no mode: the density curves up along {}",
                    self.along(bend, scales)
                ));
            }
            (Ending::Top, Some((bend, scales))) if bend.curvature < NEARLY_FLAT => warnings.push(format!(
                "the density is flat, or all but, along {}, so other values are about as good as these. If a predictor \
                 is far from 0, as a year is, centre it",
                self.along(bend, scales)
            )),
            (Ending::Stuck, _) => warnings.push(
                "the climb stopped where the density has a kink or a cliff, so this may be short of the mode"
                    .to_owned(),
            ),
            (Ending::OutOfSteps, _) => warnings.push(format!(
                "the climb was still rising after {} steps, so this is not the mode: raise `.max_steps(..)`",
                self.search.request.max_steps
            )),
            _ => {}
        }
        if *left_a_saddle {
            warnings.push(
                "the climb came to a saddle and left it on one side, so the other may hold another mode".to_owned(),
            );
        }
        Ok(warnings)
    }

    /// The names of the coordinates that a bend moves most.
    pub fn along(&self, bend: &Bend, scales: &[f64]) -> String {
        let mut shares =
            Vec::from_iter(bend.direction.iter().zip(scales).map(|(own, scale)| (own / scale).abs()).zip(0..));
        shares.arrange_by(|a, b| b.0.total_cmp(&a.0));
        quoted_list(shares.iter().take_while(|own| own.0 >= 0.3 * shares[0].0).map(|&(_, at)| self.name(at)))
    }

    /// Those of the coordinates that can go much further out at no cost, together or alone, but not back.
    fn free_to_go(&self, landscape: &mut Landscape<'_>, far: &[usize]) -> Vec<usize> {
        let Point { position, height, .. } = &self.summit.point;
        let mut is_free = |coordinates: &[usize]| {
            let mut fall = |to: &dyn Fn(usize, f64) -> f64| {
                let mut moved = position.clone();
                coordinates.iter().for_each(|&at| moved[at] = to(at, moved[at]));
                height - Point::at(landscape, moved).height
            };
            // An exponential must not underflow.
            let outwards = fall(&|at, own| own + if self.is_its_own_value(at) { own } else { own.clamp(-20.0, 20.0) });
            outwards < 1e-7 + noise(*height) && fall(&|_, _| 0.0) > 1e-5 + 100.0 * outwards.abs()
        };
        if far.len() > 1 && is_free(far) {
            return far.to_vec();
        }
        far.iter().copied().take(MOST_TRIED).filter(|&at| is_free(&[at])).collect()
    }

    fn name(&self, coordinate: usize) -> String {
        self.search.model.bound.name_of_coordinate(coordinate).1
    }

    /// The value of the element that a coordinate stands for, if it stands for one.
    fn value(&self, recorder: &Recorder, coordinate: usize) -> Option<f64> {
        let bound = &self.search.model.bound;
        let variable = bound.offsets.partition_point(|&start| start <= coordinate) - 1;
        let within = coordinate - bound.offsets[variable];
        let element = bound
            .gaps(variable)
            .nth(within)
            .or((bound.coordinates(variable) == bound.size(variable)).then_some(within));
        recorder.values(variable).get(element?).copied()
    }

    fn is_its_own_value(&self, coordinate: usize) -> bool {
        self.value(&self.recorder, coordinate) == Some(self.summit.point.position[coordinate])
    }

    /// Whether the value goes to infinity with the coordinate, and not to an edge.
    fn grows(&self, coordinate: usize) -> bool {
        let (mut further, mut recorder) = (self.summit.point.position.clone(), self.recorder.clone());
        further[coordinate] += 2.0_f64.copysign(further[coordinate]);
        recorder.record(&further, self.search.seed, 0, 0);
        let values = self.value(&self.recorder, coordinate).zip(self.value(&recorder, coordinate));
        self.is_its_own_value(coordinate) || values.is_some_and(|(here, there)| there.abs() > 2.0 * here.abs())
    }

    fn course(&self, coordinate: usize) -> String {
        match self.value(&self.recorder, coordinate) {
            Some(value) if (1e-3..1e6).contains(&value.abs()) => {
                format!("`{}` went to {value:.3}", self.name(coordinate))
            }
            Some(value) => format!("`{}` went to {value:.1e}", self.name(coordinate)),
            None => format!("`{}` went to the edge of its support", self.name(coordinate)),
        }
    }

    fn no_mode(&self, finding: String, cause: &str) -> Error {
        let name = self.search.model.bound.info.name;
        Error::new(
            ErrorKind::Run,
            format!("{name} has no mode: {finding}. {cause}. `sample` and `pathfinder` need no mode"),
        )
    }
}
