//! Arrays as another language holds them: flat, with a shape that is known only at run time.

use std::sync::Arc;

use super::column::{Cells, Collector, Column, Text};
use super::entry::{Entry, Levels};
use super::input::DataValue;
use super::named::Data;
use crate::base::error::{Result, invalid};

/// Row-major numbers or text.
#[derive(Clone, Debug)]
pub struct Flat {
    pub(crate) shape: Vec<usize>,
    /// NaN is a missing element.
    pub(crate) values: Vec<f64>,
    /// If it is text, `values` are positions in this.
    texts: Option<Vec<String>>,
}

/// What a frame or a labelled array says of its values.
#[derive(Clone, Debug, Default)]
pub struct Labelling {
    /// If the texts are the levels of a factor: whether their order has a meaning.
    pub levels_are_ordered: Option<bool>,
    /// The names along each axis that has any.
    pub axis_names: Vec<Option<Vec<String>>>,
}

impl Flat {
    /// With `texts`, each value is a position in it, or NaN.
    pub fn new(shape: Vec<usize>, values: Vec<f64>, texts: Option<Vec<String>>) -> Result<Self> {
        if shape.iter().try_fold(1, |size: usize, &extent| size.checked_mul(extent)) != Some(values.len()) {
            return Err(invalid(format!("{} values do not fill the shape {shape:?}", values.len())));
        }
        if let Some(count) = texts.as_ref().map(Vec::len)
            && let Some(code) = values.iter().find(|code| !code.is_nan() && !is_position(**code, count))
        {
            return Err(invalid(format!("{code} is not a position among {count} labels")));
        }
        Ok(Self { shape, values, texts })
    }

    /// Whether it holds labels, and not numbers.
    pub fn is_text(&self) -> bool {
        self.texts.is_some()
    }

    fn text(texts: &[String], code: f64) -> &str {
        if code.is_nan() { "" } else { &texts[code as usize] }
    }

    fn into_column(self) -> Column {
        let cells = match &self.texts {
            None => Cells::Numbers(self.values),
            Some(texts) => {
                let mut text = Text::default();
                self.values.iter().for_each(|&code| text.push(Self::text(texts, code)));
                Cells::Text(text)
            }
        };
        Column::new(self.shape, cells, None)
    }

    fn collect_part(&self, shape: &[usize], values: &[f64], collector: &mut Collector) {
        let Some((&extent, inner)) = shape.split_first() else {
            return match &self.texts {
                Some(texts) => collector.text(Self::text(texts, values[0])),
                None => collector.number(values[0]),
            };
        };
        let size = values.len() / extent.max(1);
        collector.begin();
        (0..extent).for_each(|at| self.collect_part(inner, &values[at * size..][..size], collector));
        collector.end();
    }
}

fn is_position(code: f64, count: usize) -> bool {
    code.fract() == 0.0 && (0.0..count as f64).contains(&code)
}

impl DataValue for Flat {
    fn collect_into(&self, collector: &mut Collector) {
        self.collect_part(&self.shape, &self.values, collector);
    }

    fn collect_column(self) -> Result<Column, String> {
        Ok(self.into_column())
    }
}

impl Labelling {
    /// Adds an entry to `data`, in place of any of that name.
    pub fn add(self, mut data: Data, name: &str, array: Flat) -> Result<Data> {
        let fits = |(names, &extent): (&Option<Vec<String>>, _)| names.as_ref().is_none_or(|own| own.len() == extent);
        if self.axis_names.len() > array.shape.len() || !self.axis_names.iter().zip(&array.shape).all(fits) {
            return Err(invalid(format!("the names along `{name}` do not fit its shape {:?}", array.shape)));
        }
        let levels = self.levels_are_ordered.and_then(|is_ordered| {
            let labels = array.texts.clone()?;
            Some(Arc::new(Levels { labels, is_ordered }))
        });
        let axis_names = self.axis_names.into_iter().map(|names| names.map(Arc::new)).collect();
        let categorical = levels.is_some();
        data.insert(name, Ok(Entry { levels, axis_names, categorical, ..Entry::from(array.into_column()) }));
        Ok(data)
    }
}
