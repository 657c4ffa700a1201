//! Stan's JSON: a model's data, and values of its parameters.

use ppl_runtime::__private::{Element, ModelInfo};
use ppl_runtime::{Data, Error, ErrorKind, Result};

use super::layout::Quantity;

/// `source` is JSON text, the path of a `.json` file, or empty.
pub fn read_data(info: &ModelInfo, source: &str) -> Result<Data> {
    let mut data = match source {
        "" => Data::new(),
        path if path.ends_with(".json") => Data::read(path)?,
        text => parse(text)?,
    };
    for index in info.data.iter().filter(|argument| matches!(argument.element, Element::Index(_))) {
        // Binding has the better words for data that is absent.
        if data.shape(index.name).is_ok() {
            data = data.one_based(index.name);
        }
    }
    Ok(data)
}

pub fn parse(text: &str) -> Result<Data> {
    if !text.trim_start().starts_with('{') {
        let start: String = text.chars().take(40).collect();
        return Err(Error::new(ErrorKind::Data, format!("expected a JSON object, but the text begins `{start}`")));
    }
    Data::reader().parse(text)
}

/// A parameter's row-major elements, if `values` has them.
pub fn elements_of(parameter: &Quantity, values: &Data) -> Result<Option<Vec<f64>>> {
    let name = &parameter.name;
    if parameter.size() == 0 {
        return Ok(Some(Vec::new()));
    }
    // `Data` would also match a name in another letter case, which may be that of another parameter.
    if !values.names().any(|given| given == name) {
        return Ok(None);
    }
    let shape = values.shape(name)?;
    if shape != parameter.shape {
        let message = format!("`{name}` must have the shape {:?}, but has {shape:?}", parameter.shape);
        return Err(Error::new(ErrorKind::Data, message));
    }
    values.to_f64(name).map(Some)
}
