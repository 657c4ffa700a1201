//! The printed table fits a terminal, and shows the digits that matter.

use super::*;

fn widest(table: &str) -> usize {
    table.lines().map(|line| line.chars().map(|c| if c == '語' { 2 } else { 1 }).sum()).max().unwrap()
}

fn summary(offset: f64, scale: f64) -> Summary {
    posterior(draws(1, [-1.0, 1.0, -2.0, 2.0].map(|x| offset + x * scale).repeat(25))).summary()
}

#[test]
fn estimates_are_printed_to_the_third_digit_of_the_sd() {
    for (offset, scale, expected) in [
        (1e171, 1e170, ["1.000e171", "1.59e170", "8.00e170", "1.200e171"]),
        (1e-169, 1e-170, ["1.000e-169", "1.59e-170", "8.00e-170", "1.200e-169"]),
        (3e-315, 1e-315, ["3.00e-315", "1.59e-315", "1.00e-315", "5.00e-315"]),
        (1e9, 1e-3, ["1000000000.00000", "0.00159", "999999999.99800", "1000000000.00200"]),
        (1e170, 0.0, ["1.00e170", "0", "1.00e170", "1.00e170"]),
    ] {
        let table = summary(offset, scale).to_string();
        assert_eq!(table.lines().nth(1).unwrap().split_whitespace().collect::<Vec<_>>()[1..5], expected);
        assert!(table.lines().count() == 2 && widest(&table) <= 120, "{table}");
    }
}

#[test]
fn a_wild_draw_does_not_hide_the_interval() {
    for wild in [1e12, f64::INFINITY] {
        let table = posterior(draws(1, [[0.25, 0.75].repeat(50), vec![wild]].concat())).summary().to_string();
        assert!(table.contains(" 0.250 ") && table.contains(" 0.750 "), "{table}");
    }
}

#[test]
fn any_width_is_kept_and_nothing_is_lost() -> ppl::Result<()> {
    let labels = ["short".to_owned(), "long ".repeat(9), "語".repeat(12), "語".repeat(150)];
    for (offset, scale) in [(0.0, 1.0), (0.0, 1e170), (-1e-170, 1e-184), (1e9, 1e-3)] {
        let values: Vec<f64> = normals(1, 160).iter().map(|z| offset + scale * z).collect();
        let array = Array::from_draws("x", &[2, 20, 4], values)?.with_dims(&["J"])?.with_labels("J", labels.clone())?;
        let summary = posterior(array).summary();
        let whole = format!("{summary:1000}");
        assert_eq!(whole.lines().count(), 5);
        for (width, table) in [(120, summary.to_string()), (80, format!("{summary:80}")), (50, format!("{summary:50}"))]
        {
            assert!(widest(&table) <= width, "{table}");
            let joined = table.replace('\n', "");
            assert!(summary.rows().iter().all(|row| joined.contains(&row.name)), "{table}");
            assert!(whole.split_whitespace().all(|cell| joined.contains(cell)), "{table}");
        }
    }
    Ok(())
}
