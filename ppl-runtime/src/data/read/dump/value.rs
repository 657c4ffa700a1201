//! R's values, and the functions with which R and its users write them down.

use crate::base::sorting::Arrange;
use crate::data::column::{Cells, Text};
use crate::data::labels;
use crate::data::spelling::composed;

/// The most elements that one file may ask for without listing them, as `1:n` and `numeric(n)` do.
const MAX_UNLISTED: f64 = 1e8;

/// A value, or why it is not data. That is an error only for a model that needs it.
pub(super) type Evaluated = Result<Value, String>;

pub(super) struct Value {
    pub content: Content,
    /// Whether it is a lone constant, which in R is also a vector of one element.
    pub is_bare: bool,
    pub attributes: Vec<(String, Evaluated)>,
}

pub(super) enum Content {
    Null,
    /// Truth values are 1 and 0, and `NA` is NaN or empty text.
    Vector(Cells),
    List(Vec<Evaluated>),
}

impl From<Content> for Value {
    fn from(content: Content) -> Self {
        Self { content, is_bare: false, attributes: Vec::new() }
    }
}

impl Value {
    pub fn numbers(numbers: Vec<f64>) -> Self {
        Content::Vector(Cells::Numbers(numbers)).into()
    }

    pub fn texts<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut all = Text::default();
        texts.into_iter().for_each(|text| all.push(&composed(text.trim())));
        Content::Vector(Cells::Text(all)).into()
    }

    pub fn as_numbers(&self) -> Option<&[f64]> {
        match &self.content {
            Content::Vector(Cells::Numbers(numbers)) => Some(numbers),
            _ => None,
        }
    }

    pub fn as_number(&self) -> Option<f64> {
        self.as_numbers().filter(|numbers| numbers.len() == 1).map(|numbers| numbers[0])
    }

    /// The elements as text, as R has them when they are names or levels.
    pub fn as_labels(&self) -> Option<Vec<String>> {
        let owned = |text: &Text| text.iter().map(str::to_owned).collect();
        match &self.content {
            Content::Vector(Cells::Text(text)) => Some(owned(text)),
            Content::Vector(Cells::Numbers(numbers)) => Some(owned(&Text::from_numbers(numbers))),
            _ => None,
        }
    }

    /// An attribute, unless it is `NULL`.
    pub fn attribute(&self, name: &str) -> Result<Option<&Value>, String> {
        match self.attributes.iter().rfind(|(own, _)| own == name) {
            Some((_, Err(problem))) => Err(format!("of its `{name}`, {problem}")),
            Some((_, Ok(value))) => Ok(Some(value).filter(|value| !matches!(value.content, Content::Null))),
            None => Ok(None),
        }
    }

    pub fn labels(&self, attribute: &str) -> Result<Option<Vec<String>>, String> {
        Ok(self.attribute(attribute)?.and_then(Value::as_labels))
    }

    pub fn has_class(&self, class: &str) -> bool {
        self.labels("class").is_ok_and(|classes| classes.is_some_and(|all| all.iter().any(|own| own == class)))
    }

    fn with(mut self, attribute: &str, value: Value) -> Self {
        self.attributes.push((attribute.to_owned(), Ok(value)));
        self
    }

    fn len(&self) -> usize {
        match &self.content {
            Content::Null => 0,
            Content::Vector(cells) => cells.len(),
            Content::List(items) => items.len(),
        }
    }
}

/// The arguments of `c(..)`, joined as they are read, since there may be millions.
pub(super) struct Joined {
    cells: Cells,
    /// Empty until some element has a name.
    names: Vec<String>,
    problem: Option<String>,
}

impl Joined {
    pub fn new() -> Self {
        Self { cells: Cells::Numbers(Vec::new()), names: Vec::new(), problem: None }
    }

    pub fn add(&mut self, name: Option<String>, value: Evaluated) {
        if let Some(name) = name {
            self.names.resize(self.cells.len(), String::new());
            self.names.push(name);
        }
        match value {
            Ok(Value { content: Content::Null, .. }) => {}
            Ok(Value { content: Content::Vector(cells), attributes, .. }) if attributes.is_empty() => match cells {
                Cells::Numbers(numbers) => numbers.into_iter().for_each(|number| self.cells.push_number(number)),
                Cells::Text(text) => text.iter().for_each(|cell| self.cells.push_text(cell)),
            },
            Ok(_) => _ = self.problem.get_or_insert_with(|| "it joins more than plain vectors with `c`".to_owned()),
            Err(problem) => _ = self.problem.get_or_insert(problem),
        }
    }

    pub fn finish(self) -> Evaluated {
        let value = Value::from(Content::Vector(self.cells));
        match self.problem {
            Some(problem) => Err(problem),
            None if self.names.is_empty() => Ok(value),
            None => Ok(value.with("names", Value::texts(self.names.iter().map(String::as_str)))),
        }
    }
}

pub(super) type Arguments = Vec<(Option<String>, Evaluated)>;

/// Evaluates the functions that only build data.
#[derive(Default)]
pub(super) struct Builder {
    unlisted: f64,
    /// Whether the file is one `list(..)`, as BUGS has it.
    pub may_be_bugs: bool,
}

impl Builder {
    fn allow(&mut self, count: f64) -> Result<usize, String> {
        if count < 0.0 || count.fract() != 0.0 {
            return Err(format!("it has the length {count}"));
        }
        if self.unlisted + count > MAX_UNLISTED {
            return Err(format!("it takes the file over the limit of {MAX_UNLISTED} elements that are not listed"));
        }
        self.unlisted += count;
        Ok(count as usize)
    }

    pub fn range(&mut self, from: Evaluated, to: Evaluated) -> Evaluated {
        let (from, to) = from?.as_number().zip(to?.as_number()).ok_or("the ends of a range must be single numbers")?;
        let (count, step) = (self.allow((to - from).abs().floor() + 1.0)?, (to - from).signum());
        Ok(Value::numbers((0..count).map(|at| from + step * at as f64).collect()))
    }

    pub fn call(&mut self, function: &str, arguments: Arguments) -> Evaluated {
        match function {
            "list" => Ok(list(arguments)),
            "data.frame" => {
                let is_option = |name: &str| matches!(name, "stringsAsFactors" | "check.names" | "row.names");
                let columns = arguments.into_iter().filter(|(name, _)| !name.as_deref().is_some_and(is_option));
                Ok(list(columns.collect()).with("class", Value::texts(["data.frame"])))
            }
            "structure" => self.structure(arguments),
            "integer" | "numeric" | "double" | "logical" | "character" => {
                let [length] = matched(function, arguments, ["length"])?;
                let length = self.allow(length.map_or(Some(0.0), |length| length.as_number()).unwrap_or(f64::NAN))?;
                Ok(match function {
                    "character" => Value::texts(std::iter::repeat_n("", length)),
                    _ => Value::numbers(vec![0.0; length]),
                })
            }
            "as.integer" | "as.numeric" | "as.double" => {
                let [value] = matched(function, arguments, ["x"])?;
                let numbers = value.as_ref().and_then(Value::as_numbers).ok_or("it converts what is not numbers")?;
                let convert = |number: &f64| if function == "as.integer" { number.trunc() } else { *number };
                Ok(Value::numbers(numbers.iter().map(convert).collect()))
            }
            "factor" | "ordered" => factor(function, arguments),
            "matrix" => self.matrix(arguments),
            "array" => {
                let [data, dim, names] = matched(function, arguments, ["data", "dim", "dimnames"])?;
                let (data, dim) = data.zip(dim).ok_or("`array` needs its data and `dim`")?;
                let size = dim.as_numbers().map_or(f64::NAN, |extents| extents.iter().product());
                Ok(self.filled(data, size)?.with("dim", dim).with("dimnames", names.unwrap_or(Content::Null.into())))
            }
            _ => Err(format!("it calls `{function:.60}`, which only R can run; save its value with `dump`")),
        }
    }

    fn structure(&self, arguments: Arguments) -> Evaluated {
        let mut arguments = arguments.into_iter();
        let (data_name, data) = arguments.next().ok_or("`structure` is empty")?;
        let mut value = Value { is_bare: false, ..data? };
        for (name, attribute) in arguments {
            let name = match name.as_deref().ok_or("an attribute in `structure` has no name")? {
                ".Dim" => "dim",
                ".Dimnames" => "dimnames",
                ".Names" => "names",
                ".Label" => "levels",
                other => other,
            };
            value.attributes.push((name.to_owned(), attribute));
        }
        if self.may_be_bugs && data_name.is_some() && value.attribute("dim")?.is_some_and(|dim| dim.len() > 1) {
            return Err("it is written as for BUGS, which fills an array by rows, where R fills it by columns; \
                        write it as `matrix(.., byrow = TRUE)`, or drop `.Data =` if it is by columns"
                .to_owned());
        }
        Ok(value)
    }

    /// A single value repeated to this size. Any other vector is checked against its `dim` later.
    fn filled(&mut self, data: Value, size: f64) -> Evaluated {
        match data.content {
            Content::Vector(cells) if cells.len() == 1 => {
                Ok(Content::Vector(cells.picked(std::iter::repeat_n(0, self.allow(size)?))).into())
            }
            content => Ok(content.into()),
        }
    }

    fn matrix(&mut self, arguments: Arguments) -> Evaluated {
        let [data, rows, columns, by_row, names] =
            matched("matrix", arguments, ["data", "nrow", "ncol", "byrow", "dimnames"])?;
        let data = data.ok_or("`matrix` has no data")?;
        let number = |value: Option<Value>| value.map(|value| value.as_number().unwrap_or(f64::NAN));
        let (length, columns) = (data.len() as f64, number(columns));
        let rows = number(rows).unwrap_or(length / columns.unwrap_or(1.0));
        let columns = columns.unwrap_or(length / rows);
        let mut value = self.filled(data, rows * columns)?;
        let is_whole = rows.fract() == 0.0 && columns.fract() == 0.0 && rows * columns == value.len() as f64;
        if let Content::Vector(cells) = &mut value.content
            && is_whole
            && number(by_row).is_some_and(|by_row| by_row != 0.0)
        {
            let (rows, columns) = (rows.abs() as usize, columns.abs() as usize);
            *cells = cells.picked((0..cells.len()).map(|at| at % rows * columns + at / rows));
        }
        Ok(value
            .with("dim", Value::numbers(vec![rows, columns]))
            .with("dimnames", names.unwrap_or(Content::Null.into())))
    }
}

fn list(arguments: Arguments) -> Value {
    let (names, items): (Vec<_>, Vec<_>) = arguments.into_iter().unzip();
    let value = Value::from(Content::List(items));
    match names.iter().any(Option::is_some) {
        true => value.with("names", Value::texts(names.iter().map(|name| name.as_deref().unwrap_or_default()))),
        false => value,
    }
}

fn factor(function: &str, arguments: Arguments) -> Evaluated {
    let [data, levels, labels, ordered] = matched(function, arguments, ["x", "levels", "labels", "ordered"])?;
    let cells = data.as_ref().and_then(Value::as_labels).ok_or("a factor is made of a vector")?;
    let levels = match levels {
        Some(levels) => levels.as_labels().unwrap_or_default(),
        None if labels.is_some() => return Err("`labels` needs `levels` beside it".to_owned()),
        None => {
            let sorted = labels::sorted(cells.iter().map(String::as_str).filter(|cell| !cell.is_empty()));
            return Ok(coded(&cells, &sorted, &sorted, false));
        }
    };
    let is_ordered = function == "ordered" || ordered.and_then(|ordered| ordered.as_number()) == Some(1.0);
    Ok(coded(&cells, &levels, labels.and_then(|labels| labels.as_labels()).as_ref().unwrap_or(&levels), is_ordered))
}

/// A factor as R stores it: positions from 1, and `NA` for what is not a level.
fn coded(cells: &[String], levels: &[String], labels: &[String], is_ordered: bool) -> Value {
    let positions = labels::positions(levels);
    let codes = cells.iter().map(|cell| positions.get(cell.as_str()).map_or(f64::NAN, |&at| at as f64 + 1.0));
    Value::numbers(codes.collect())
        .with("levels", Value::texts(labels.iter().map(String::as_str)))
        .with("class", Value::texts([if is_ordered { "ordered" } else { "factor" }]))
}

/// Matches arguments to parameters as R does: by name, and then in order.
fn matched<const N: usize>(
    function: &str,
    mut arguments: Arguments,
    parameters: [&str; N],
) -> Result<[Option<Value>; N], String> {
    let mut values = [const { None }; N];
    arguments.arrange_by_key(|(name, _)| name.is_none());
    for (name, value) in arguments {
        let is_free = |&at: &usize| values[at].is_none() && name.as_deref().is_none_or(|name| name == parameters[at]);
        let at = (0..N).find(is_free).ok_or_else(|| format!("`{function}` is read with only {parameters:?}"))?;
        values[at] = Some(value?);
    }
    Ok(values)
}
