//! Arrays in JSON: `{"$buffer": 0, "shape": [2, 3], "type": "float64"}` stands for the bytes of a buffer.

use ppl_runtime::__foreign::Flat;
use ppl_runtime::Result;
use ppl_runtime::trace::{Array, Values};
use serde_json::{Value, json};

use crate::fields::{Field, FromField, refusal};

const BUFFER: &str = "$buffer";

/// The arrays of a reply.
#[derive(Default)]
pub(crate) struct Outputs(Vec<Array>);

impl Outputs {
    /// Keeps the array without copying it, and gives what stands for it.
    pub fn array(&mut self, array: Array) -> Value {
        let kind = match array.values() {
            Values::Integer(_) => "int64",
            Values::Bool(_) => "bool",
            _ => "float64",
        };
        let json = json!({BUFFER: self.0.len(), "shape": array.shape(), "type": kind});
        self.0.push(array);
        json
    }

    pub fn shaped(&mut self, shape: &[usize], values: impl Into<Values>) -> Result<Value> {
        Ok(self.array(Array::from_data("a result", shape, values)?))
    }

    /// JSON's own numbers cannot be infinite or NaN.
    pub fn reals(&mut self, values: impl IntoIterator<Item = f64>) -> Result<Value> {
        let values = Vec::from_iter(values);
        self.shaped(&[values.len()], values)
    }

    pub fn into_arrays(self) -> Vec<Array> {
        self.0
    }
}

/// A buffer, a number, or nested lists of numbers in which `null` is NaN.
impl FromField<'_> for Array {
    fn read(field: Field<'_>) -> Result<Self> {
        if !field.json.is_object() {
            let nesting = std::iter::successors(field.json.as_array(), |items| items.first()?.as_array());
            let (shape, mut values) = (Vec::from_iter(nesting.map(Vec::len)), Vec::new());
            gather(field.json, &shape, &mut values).ok_or_else(|| field.is_not("a rectangular array of numbers"))?;
            return Array::from_data(field.name, &shape, values);
        }
        let mut fields = field.fields()?;
        let (index, shape, kind): (usize, Vec<usize>, &str) =
            (fields.need(BUFFER)?, fields.need("shape")?, fields.need("type")?);
        fields.finish()?;
        let name = field.name;
        let bytes =
            *field.buffers.get(index).ok_or_else(|| refusal(format!("there is no buffer {index}, for `{name}`")))?;
        let values = match kind {
            "bool" => Values::Bool(bytes.iter().map(|&byte| byte != 0).collect()),
            "float64" | "int64" if bytes.len() % 8 != 0 => {
                return Err(refusal(format!(
                    "the buffer of `{name}` has {} bytes, which end in mid-number",
                    bytes.len()
                )));
            }
            "float64" => Values::Real(bytemuck::pod_collect_to_vec(bytes)),
            "int64" => Values::Integer(bytemuck::pod_collect_to_vec(bytes)),
            _ => return Err(refusal(format!("the type of `{name}` is {kind:?}, not float64, int64 or bool"))),
        };
        Array::from_data(name, &shape, values)
    }
}

fn gather(json: &Value, shape: &[usize], values: &mut Vec<f64>) -> Option<()> {
    match (json, shape) {
        (Value::Array(items), [extent, inner @ ..]) if items.len() == *extent => {
            return items.iter().try_for_each(|item| gather(item, inner, values));
        }
        (Value::Null, []) => values.push(f64::NAN),
        (Value::Bool(flag), []) => values.push(f64::from(*flag)),
        (number, []) => values.push(number.as_f64()?),
        _ => return None,
    }
    Some(())
}

/// Numbers, one text, or `{"codes": numbers, "texts": [..]}`.
impl FromField<'_> for Flat {
    fn read(field: Field<'_>) -> Result<Self> {
        if let Some(text) = field.json.as_str() {
            return Flat::new(Vec::new(), vec![0.0], Some(vec![text.to_owned()]));
        }
        let (array, texts): (Array, _) = match field.json.get("texts") {
            None => (field.read()?, None),
            Some(_) => field.fields()?.all(|fields| Ok((fields.need("codes")?, Some(fields.need("texts")?))))?,
        };
        Flat::new(array.shape().to_vec(), array.to_f64(), texts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(json: Value, buffers: &[&[u8]]) -> Result<Array> {
        Field { name: "x", json: &json, buffers }.read()
    }

    #[test]
    fn nested_lists_must_be_rectangular() {
        let matrix = read(json!([[1, 2, 3], [4, 5, true]]), &[]).unwrap();
        assert_eq!((matrix.shape(), &matrix.to_f64()[..]), (&[2, 3][..], &[1.0, 2.0, 3.0, 4.0, 5.0, 1.0][..]));
        for ragged in [json!([[1, 2], [3]]), json!([1, [2]]), json!([[1], 2]), json!(["a"])] {
            assert!(read(ragged, &[]).unwrap_err().to_string().contains("`x` must be a rectangular"));
        }
    }

    #[test]
    fn a_buffer_must_exist_and_fill_its_shape() {
        let bytes = [&[0][..], &1.5_f64.to_ne_bytes()].concat();
        let of = |index: usize, shape: &[usize]| json!({BUFFER: index, "shape": shape, "type": "float64"});
        assert_eq!(read(of(0, &[1]), &[&bytes[1..]]).unwrap().to_f64(), [1.5]);
        assert!(read(of(1, &[1]), &[&bytes[1..]]).is_err());
        assert!(read(of(0, &[2]), &[&bytes[1..]]).is_err());
        assert!(read(of(0, &[1]), &[&bytes]).is_err());
        assert!(read(of(0, &[usize::MAX, 2]), &[&bytes[1..]]).is_err());
    }
}
