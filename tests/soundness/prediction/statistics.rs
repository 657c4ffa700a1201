//! A statistic of the data is pinned to the fit's, or else compared with it.

use super::*;

model! {
    fn standardise<const N: usize>(x: [f64; N]) -> [f64; N] {
        (x - mean(x)) / sd(x)
    }

    fn scaled<const N: usize>(x: [f64; N]) -> [f64; N] {
        #[pinned]
        let centre = mean(x);
        #[pinned]
        let scale = sd(x);
        (x - centre) / scale
    }

    distribution Trend<const N: usize>(x: [f64; N], slope: f64) -> [f64; N] {
        let line = slope * (x - mean(x));
        fn logp(y) { sum(Normal(line, 1.0).logp(y)) }
        fn draw() { array(0..N, |n| line[n] + std_normal()) }
    }

    // Each outcome has a statistic of its own kind, so that one model shows them all.
    model Loose<const N: usize, const K: usize>(
        x: [f64; N], m: [[f64; K]; N], #[observed] y: [f64; N],
    ) {
        b ~ Normal(0.0, 100.0);
        standard = b * standardise(x);
        centred = b * (x - mean(x));
        largest = b * x / max(x);
        counted = b * x / N;
        baseline = b * (x - x[0]);
        median = b * (x - sort(x)[N.div_euclid(2)]);
        let mut total = 0.0;
        let mut least = f64::INFINITY;
        for n in 0..N {
            total += x[n];
            least = min(least, x[n]);
        }
        summed = b * x / total;
        carried = b * (x - least);
        mixed = b * x - mean(b * x);
        let column_means = array(0..K, |k| sum(0..N, |n| m[n][k]) / N);
        columns = array(0..N, |n| b * sum(m[n] - column_means));
        ranked = array(0..N, |n| b * sum(0..N, |other| (x[other] < x[n]) as f64));
        own_columns = array(0..N, |n| b * (mean(m[n]) + sd(m[n]) + max(m[n]))) + matvec(m, [b; K]);
        unread = b * mean(x);
        wiggle ~ Trend(x, b);
        y ~ Normal(
            standard + centred + largest + counted + baseline + median + summed + carried + mixed + columns + ranked
                + own_columns,
            1.0,
        );
    }

    model Pinned<const N: usize, const K: usize>(
        x: [f64; N], w: [f64; N], m: [[f64; K]; N], #[observed] y: [f64; N],
    ) {
        #[pinned]
        let usual = mean(y);
        #[pinned]
        let knots = array(0..3, |k| min(x) + k * (max(x) - min(x)) / 2.0);
        #[pinned]
        let spread = sd(x);
        b ~ Normal(0.0, 100.0 / spread);
        by_x = scaled(x);
        by_w = scaled(w);
        by_column = transpose(array(0..K, |k| scaled(array(0..N, |n| m[n][k]))));
        hinge = max(x - knots[1], 0.0);
        by_latent = scaled(b * w);
        y ~ Normal(usual + b * by_x, 0.1);
    }

    model ByGroup<const N: usize, const G: usize>(g: [Idx<G>; N], x: [f64; N], #[observed] y: [f64; N]) {
        b ~ Normal(0.0, 100.0);
        let usual = array(0..G, |j| sum(0..N, |n| if g[n] == j { x[n] } else { 0.0 }) / sum(0..N, |n| (g[n] == j) as f64));
        #[pinned]
        let kept = usual;
        #[pinned]
        let rows = x - mean(x);
        loose = x - usual[g];
        fixed = x - kept[g];
        by_row = rows;
        y ~ Normal(b * (loose + fixed), 0.1);
    }
}

const FITTED: &str = "x,w,u,y / 1,10,0,10 / 2,30,1,20 / 3,50,2,30";

fn columns(text: &str) -> Data {
    table(text).matrix("m", ["u", "w"])
}

fn first_draw(trace: &Trace, name: &str) -> Vec<f64> {
    let array = trace.predictions(name).unwrap();
    array.to_f64()[..array.shape()[2..].iter().product()].to_vec()
}

#[test]
fn a_statistic_that_differs_is_named() -> Result<()> {
    let model = |text| Loose::<DYN, DYN>::from_data(&columns(text)).unwrap();
    let fitted = fit(&model(FITTED))?;
    let warning = |text, output| warnings(&model(text).predictions(&fitted).variables([output]).run().unwrap());
    let (moved, shuffled) = ("x,w,u / 4,1,7 / 5,2,7 / 7,4,7 / 9,5,8", "x,w,u / 1,10,0 / 3,50,2 / 2,30,1");
    for output in ["standard", "centred", "largest", "baseline", "median", "summed", "carried", "mixed", "ranked"] {
        assert_says(&warning(moved, output), &[output, "statistic of `x`", "#[pinned]"]);
    }
    assert_says(&warning(moved, "centred"), &["is 6.25 here but was 2 in the fit"]);
    assert_says(&warning(moved, "counted"), &["`N`", "is 4 here but was 3", "#[pinned]"]);
    let redrawn = model(moved).predictions(&fitted).redraw(["wiggle"]).variables(["wiggle"]).run()?;
    assert_says(&warnings(&redrawn), &["`wiggle`", "statistic of `x`"]);
    assert_says(&warning(moved, "columns"), &["statistic of `m`"]);
    assert_eq!(warning(moved, "own_columns") + &warning(moved, "unread") + &warning(shuffled, "y"), "");
    assert_eq!(warning("x,w,u / 0,1,1 / 4,2,2", "centred"), "");

    let recomputed = model(moved).predictions(&fitted).variables(["centred", "b"]).run()?;
    assert_eq!(first_draw(&recomputed, "centred")[0], -2.25 * first_draw(&recomputed, "b")[0]);
    Ok(())
}

#[test]
fn a_pinned_local_keeps_the_fits_value() -> Result<()> {
    let original = Pinned::<DYN, DYN>::from_data(&columns(FITTED))?;
    let mut fitted = saved_and_loaded(&fit(&original)?)?;
    assert_eq!(
        fitted.group("posterior")?.variables().collect::<Vec<_>>(),
        ["b", "by_x", "by_w", "by_column", "hinge", "by_latent"]
    );
    let model = |text| Pinned::<DYN, DYN>::from_data(&columns(text)).unwrap();
    let moved = model("x,w,u / 4,30,3 / 5,90,0 / 6,10,1");
    assert_predicts(moved.predictions(&fitted).variables(["y"]).run(), &[40.0, 50.0, 60.0]);
    assert_predicts(model("x,w,u / 7,0,0").predictions(&fitted).variables(["y"]).run(), &[70.0]);
    assert_predicts(
        Pinned::<2, 2>::from_data(&columns("x,w,u / 7,0,0 / 0,0,0"))?.predictions(&fitted).variables(["y"]).run(),
        &[70.0, 0.0],
    );
    for backend in crate::support::backends() {
        let drawn = moved.predictions(&fitted).variables(["by_w", "by_column", "hinge"]).backend(backend).run()?;
        assert_eq!(first_draw(&drawn, "by_w"), [0.0, 3.0, -1.0]);
        assert_eq!(first_draw(&drawn, "by_column"), [2.0, 0.0, -1.0, 3.0, 0.0, -1.0]);
        assert_eq!(first_draw(&drawn, "hinge"), [2.0, 3.0, 4.0]);
    }
    assert_refused(moved.predictions(&fitted).run(), &["`centre`", "latents", "`w`"]);
    let unchanged = model("x,w,u / 4,50,0 / 5,30,0 / 6,10,0").predictions(&fitted).run()?;
    assert_eq!(warnings(&unchanged), "");
    assert!((first_draw(&unchanged, "by_latent")[0] - 1.0).abs() < 1e-12);
    crate::support::agrees_everywhere(&original)?;
    fitted.remove("constant_data");
    assert_refused(moved.predictions(&fitted).variables(["y"]).run(), &["pinned", "constant_data", "`x`"]);
    Ok(())
}

#[test]
fn statistics_of_groups_go_by_label() -> Result<()> {
    let model = |text| ByGroup::<DYN, DYN>::from_data(&table(text)).unwrap();
    let fitted = fit(&model("g,x,y / a,1,-2 / a,3,2 / b,10,-20 / b,30,20"))?;
    let drawn = |text, output| model(text).predictions(&fitted).variables([output]).new_groups(["G"]).run();
    assert_eq!(warnings(&drawn("g,x / b,30 / b,10", "loose")?), "");
    assert_says(&warnings(&drawn("g,x / b,30", "loose")?), &["`x`", "is 30 here but was 20"]);
    let pinned = drawn("g,x / b,35 / c,1 / c,5", "fixed")?;
    assert_eq!((first_draw(&pinned, "fixed"), warnings(&pinned)), (vec![15.0, -2.0, 2.0], String::new()));
    assert_refused(model("g,x / c,1").predictions(&fitted).variables(["fixed"]).run(), &["`kept`", "`G`"]);
    assert_refused(drawn("g,x / b,35", "by_row"), &["`rows`", "`N`"]);
    assert_says(&warnings(&drawn("g,x / a,1 / a,2 / a,3 / a,4", "by_row")?), &["`rows`", "`x` has changed"]);
    Ok(())
}
