//! Doubts about labels that were sorted for want of a given order.

use super::column::listed;
use super::spelling::is_among;
use crate::program::info::ModelInfo;

/// A warning if the model gives a meaning to the order of `dim`, whose labels in `index` were sorted.
/// `array` is any data that is matched to them by position.
pub(super) fn doubt(
    info: &ModelInfo,
    dim: usize,
    index: &str,
    labels: &[String],
    array: Option<&str>,
) -> Option<String> {
    let consequence = match array {
        _ if info.ordered_dims.contains(&dim) => "the model depends on that order".to_owned(),
        // Groups with no order of their own are listed alphabetically, as the manual asks.
        Some(array) if has_natural_order(labels) => format!("`{array}` is taken to be in that order"),
        _ => return None,
    };
    let (dim, shown) = (info.dims[dim], listed(labels.iter().map(String::as_str)));
    (!is_plainly_in_order(labels)).then(|| {
        format!(
            "the labels of `{dim}`, from `{index}`, are in alphabetical order ({shown}), and {consequence}; \
             give the order that you mean with `.labels({dim:?}, [..])` on the `Data`"
        )
    })
}

/// Whether labels have an order that nobody could mean otherwise, and are in it.
fn is_plainly_in_order(labels: &[String]) -> bool {
    let is_value = |label: &String| label.parse::<f64>().is_ok_and(f64::is_finite);
    let values = || labels.iter().filter_map(|label| label.parse::<f64>().ok());
    let is_letter = |(label, letter): (&String, u8)| label.as_bytes().eq_ignore_ascii_case(&[letter]);
    labels.len() < 2
        || (labels.iter().all(is_value) && values().is_sorted())
        || (labels.len() <= 26 && labels.iter().zip(b'a'..=b'z').all(is_letter))
        || (labels.iter().all(|label| is_among(label, &["false", "true"])) && labels.is_sorted())
        || is_counted_off(labels)
        || numbers_in_one_pattern(labels).is_some_and(|numbers| rises(&numbers))
}

/// Such as "1 low", "2 medium" and "3 high".
fn is_counted_off(labels: &[String]) -> bool {
    let rank = |label: &String| label.split(|c: char| !c.is_ascii_digit()).next()?.parse::<usize>().ok();
    let is_named = |label: &String| label.matches(char::is_alphabetic).count() > 1 && digit_runs(label).count() == 1;
    labels.len() > 2
        && labels.iter().all(is_named)
        && (0..2).any(|first| labels.iter().zip(first..).all(|(label, count)| rank(label) == Some(count)))
}

fn digit_runs(label: &str) -> impl Iterator<Item = &str> {
    label.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty())
}

fn text_runs(label: &str) -> impl Iterator<Item = &str> {
    label.split(|c: char| c.is_ascii_digit()).filter(|run| !run.is_empty())
}

/// The numbers in each label, if the labels differ in nothing else: "week 2", "2024-01-31", "10-19".
fn numbers_in_one_pattern(labels: &[String]) -> Option<Vec<Vec<u64>>> {
    let numbers = |label: &String| {
        let is_alike = text_runs(label).eq(text_runs(&labels[0]));
        is_alike.then(|| digit_runs(label).map(|run| run.parse().ok()).collect::<Option<Vec<u64>>>())?
    };
    let all: Vec<_> = labels.iter().map(numbers).collect::<Option<_>>()?;
    // A dash before the only number may be a minus sign, which reverses the order.
    let may_be_negative = |label: &String| label.starts_with(['-', '\u{2212}']) || label.contains(" -");
    (all.iter().all(|numbers| numbers.len() == all[0].len()) && !labels.iter().any(may_be_negative)).then_some(all)
}

/// Whether the numbers rise, whichever of them counts most. After a year, they count from the left.
fn rises(numbers: &[Vec<u64>]) -> bool {
    let year_first = numbers.iter().all(|label| label.first().is_some_and(|first| (1000..10_000).contains(first)));
    let each_rises = |a: &Vec<u64>, b: &Vec<u64>| a.iter().zip(b).all(|(a, b)| a <= b);
    numbers.is_sorted_by(|a, b| a < b && (year_first || each_rises(a, b)))
}

/// Whether labels are numbered, or are steps of a familiar scale.
fn has_natural_order(labels: &[String]) -> bool {
    const SCALES: &[&str] = &[
        "jan january feb february mar march apr april may jun june jul july aug august sep sept september oct \
         october nov november dec december",
        "mon monday tue tuesday wed wednesday thu thursday fri friday sat saturday sun sunday",
        "spring summer autumn fall winter",
        "none control very low lower medium med mid middle moderate high higher small large mild severe",
        "strongly somewhat disagree neutral agree never rarely sometimes often always very poor fair good excellent",
    ];
    let is_on = |scale: &&str| {
        let steps: Vec<&str> = scale.split(' ').collect();
        labels.iter().all(|label| label.split([' ', '_']).all(|word| is_among(word, &steps)))
    };
    SCALES.iter().any(is_on) || numbers_in_one_pattern(labels).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sorted(labels: &str) -> Vec<String> {
        let mut labels: Vec<_> = labels.split('|').map(str::to_owned).collect();
        labels.sort();
        labels
    }

    #[test]
    fn sorting_is_trusted_only_where_no_other_order_can_be_meant() {
        for labels in [
            "only",
            "a|b|c",
            "A|B",
            "001|002|010",
            "week 1|week 2|week 9",
            "week 02|week 10",
            "2023-12-31|2024-01-02",
            "2023Q4|2024Q1",
            "10-19|20-29",
            "1 low|2 medium|3 high",
        ] {
            assert!(is_plainly_in_order(&sorted(labels)), "{labels}");
        }
        for labels in [
            "low|medium|high",
            "niedrig|mittel|hoch",
            "S|M|L",
            "Jan|Feb|Mar",
            "week 2|week 10",
            "31/12/2023|01/01/2024",
            "01/02/2024|02/01/2024",
            "2024-9-1|2024-10-1",
            "5-9|10-14",
            "day -1|day -2",
            "1 year|6 months|9 days",
        ] {
            assert!(!is_plainly_in_order(&sorted(labels)), "{labels}");
        }
    }

    #[test]
    fn names_of_places_have_no_natural_order() {
        assert!(has_natural_order(&sorted("Very low|Low|High")) && has_natural_order(&sorted("plot2|plot10")));
        assert!(!has_natural_order(&sorted("Aitkin|Anoka|Becker")));
    }
}
