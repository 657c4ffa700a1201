//! Small pictures of intervals, points and maps.

use std::fmt::Write;

const SIZE: [f64; 2] = [340.0, 200.0];
const BLUE: &str = "#2166ac";

pub struct Panel {
    ranges: [[f64; 2]; 2],
    marks: String,
}

/// The 5%, 50% and 95% points of each element's draws.
pub fn quantiles(draws: &[Vec<f64>]) -> Vec<[f64; 3]> {
    let of_element = |element: usize| {
        let mut values = Vec::from_iter(draws.iter().map(|draw| draw[element]));
        values.sort_by(f64::total_cmp);
        [5, 50, 95].map(|percent| values[values.len() * percent / 100])
    };
    (0..draws[0].len()).map(of_element).collect()
}

impl Panel {
    pub fn bare(title: &str, x: [f64; 2], y: [f64; 2]) -> Self {
        Self { ranges: [x, y], marks: format!(r#"<text x="36" y="15" font-size="12">{title}</text>"#) }
    }

    pub fn new(title: &str, x: [f64; 2], y: [f64; 2]) -> Self {
        let mut panel = Self::bare(title, x, y);
        panel = panel.path([(x[0], y[1]), (x[0], y[0]), (x[1], y[0])], r##"fill="none" stroke="#999""##);
        for (x, y) in x.into_iter().zip(y) {
            let [across, up] = panel.place(x, y);
            let _ = write!(panel.marks, r#"<text x="{across:.0}" y="192" text-anchor="middle">{x}</text>"#);
            let _ = write!(panel.marks, r#"<text x="31" y="{:.0}" text-anchor="end">{y}</text>"#, up + 4.0);
        }
        panel
    }

    fn place(&self, x: f64, y: f64) -> [f64; 2] {
        let share = |value: f64, [low, high]: [f64; 2]| (value - low) / (high - low);
        [36.0 + 290.0 * share(x, self.ranges[0]), 178.0 - 152.0 * share(y, self.ranges[1])]
    }

    fn path(mut self, points: impl IntoIterator<Item = (f64, f64)>, style: &str) -> Self {
        let places = points.into_iter().map(|(x, y)| self.place(x, y));
        let points = Vec::from_iter(places.map(|[x, y]| format!("{x:.1},{y:.1}"))).join(" ");
        let _ = write!(self.marks, r#"<polyline points="{points}" {style}/>"#);
        self
    }

    pub fn band(self, x: &[f64], quantiles: &[[f64; 3]]) -> Self {
        let line = |which: usize| x.iter().zip(quantiles).map(move |(&x, own)| (x, own[which]));
        self.path(line(0).chain(line(2).rev()), &format!(r#"fill="{BLUE}" opacity="0.25""#))
            .path(line(1), &format!(r#"fill="none" stroke="{BLUE}" stroke-width="1.5""#))
    }

    pub fn intervals(self, x: &[f64], quantiles: &[[f64; 3]]) -> Self {
        let style = format!(r#"stroke="{BLUE}" stroke-width="5" stroke-linecap="round" opacity="0.45""#);
        x.iter().zip(quantiles).fold(self, |panel, (&x, own)| panel.path([(x, own[0]), (x, own[2])], &style))
    }

    pub fn truth(self, x: &[f64], curve: impl Fn(f64) -> f64) -> Self {
        self.path(x.iter().map(|&x| (x, curve(x))), r##"fill="none" stroke="#222" stroke-dasharray="3 3""##)
    }

    /// Those that are NaN are left out.
    pub fn points(mut self, x: &[f64], y: &[f64]) -> Self {
        for (&x, &y) in x.iter().zip(y).filter(|point| !point.1.is_nan()) {
            let [x, y] = self.place(x, y);
            let _ = write!(self.marks, r#"<circle cx="{x:.1}" cy="{y:.1}" r="1.7"/>"#);
        }
        self
    }

    /// A unit square, which is blue at -1 and red at 1.
    pub fn cell(self, (x, y): (f64, f64), value: f64) -> Self {
        let strongest = if value < 0.0 { [33.0, 102.0, 172.0] } else { [178.0, 24.0, 43.0] };
        let [red, green, blue] = strongest.map(|end| (240.0 + (end - 240.0) * value.abs().min(1.0)) as u8);
        let corners = [(x, y), (x + 0.94, y), (x + 0.94, y + 0.94), (x, y + 0.94)];
        self.path(corners, &format!(r##"fill="#{red:02x}{green:02x}{blue:02x}""##))
    }
}

/// Writes the panels to `docs/blocks`, two to a row.
pub fn save(name: &str, panels: &[Panel]) {
    let (width, height) = (SIZE[0] * panels.len().min(2) as f64, SIZE[1] * panels.len().div_ceil(2) as f64);
    let mut text = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif" font-size="10">"#
    );
    let _ = writeln!(text, r#"<rect width="{width}" height="{height}" fill="white"/>"#);
    for (at, panel) in panels.iter().enumerate() {
        let (x, y) = (SIZE[0] * (at % 2) as f64, SIZE[1] * (at / 2) as f64);
        let _ = writeln!(text, r#"<g transform="translate({x},{y})">{}</g>"#, panel.marks);
    }
    std::fs::write(format!("{}/docs/blocks/{name}.svg", env!("CARGO_MANIFEST_DIR")), text + "</svg>\n").unwrap();
}
