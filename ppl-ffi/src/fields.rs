//! Reads a request's JSON. A field that nothing reads is an error, so no misspelt option is passed over.

use std::time::Duration;

use ppl_runtime::{Backend, Error, ErrorKind, Gradient, Result};
use serde_json::{Map, Value};

pub(crate) fn refusal(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Request, message)
}

/// A value, with the name by which messages call it.
#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    pub name: &'a str,
    pub json: &'a Value,
    pub buffers: &'a [&'a [u8]],
}

pub(crate) trait FromField<'a>: Sized {
    fn read(field: Field<'a>) -> Result<Self>;
}

impl<'a> Field<'a> {
    pub fn read<T: FromField<'a>>(self) -> Result<T> {
        T::read(self)
    }

    pub fn is_not(&self, expected: &str) -> Error {
        let found: String = self.json.to_string().chars().take(60).collect();
        refusal(format!("`{}` must be {expected}, not {found}", self.name))
    }

    pub fn fields(self) -> Result<Fields<'a>> {
        let all = self.json.as_object().ok_or_else(|| self.is_not("an object"))?;
        Ok(Fields { whole: self, all, known: Vec::new() })
    }

    /// What the text names, among `choices`.
    pub fn choice<T: Clone>(self, choices: &[(&str, T)]) -> Result<T> {
        let names = || Vec::from_iter(choices.iter().map(|choice| format!("{:?}", choice.0))).join(", ");
        let found = choices.iter().find(|choice| self.json == choice.0);
        found.map(|choice| choice.1.clone()).ok_or_else(|| self.is_not(&format!("one of {}", names())))
    }
}

/// An object. A field that is `null` counts as absent.
pub(crate) struct Fields<'a> {
    whole: Field<'a>,
    all: &'a Map<String, Value>,
    known: Vec<&'static str>,
}

impl<'a> Fields<'a> {
    pub fn get<T: FromField<'a>>(&mut self, name: &'static str) -> Result<Option<T>> {
        self.known.push(name);
        let json = self.all.get(name).filter(|json| !json.is_null());
        json.map(|json| Field { name, json, ..self.whole }.read()).transpose()
    }

    pub fn need<T: FromField<'a>>(&mut self, name: &'static str) -> Result<T> {
        self.get(name)?.ok_or_else(|| refusal(format!("`{}` needs `{name}`", self.whole.name)))
    }

    /// Sets an option of a builder, if the field is there.
    pub fn set<B, T: FromField<'a>>(
        &mut self,
        builder: B,
        name: &'static str,
        set: impl FnOnce(B, T) -> B,
    ) -> Result<B> {
        Ok(match self.get(name)? {
            Some(value) => set(builder, value),
            None => builder,
        })
    }

    /// Sets an option once for each name in an object.
    pub fn set_each<B, T: FromField<'a>>(
        &mut self,
        builder: B,
        name: &'static str,
        set: impl Fn(B, &str, T) -> B,
    ) -> Result<B> {
        self.set(builder, name, |builder, Named(all)| {
            all.into_iter().fold(builder, |own, (name, value)| set(own, name, value))
        })
    }

    /// Fails if there is a field that has not been asked for.
    pub fn finish(&self) -> Result<()> {
        match self.all.keys().find(|name| !self.known.contains(&name.as_str())) {
            Some(name) => Err(refusal(format!("{name:?} is unknown here; the choices are {}", self.known.join(", ")))),
            None => Ok(()),
        }
    }

    pub fn all<T>(mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let value = read(&mut self)?;
        self.finish().map(|()| value)
    }
}

/// Calls, for each field that is there, the builder's method of the same name.
macro_rules! options {
    ($fields:expr, $builder:expr, { $($name:ident: $type:ty),* $(,)? }) => {{
        let builder = $builder;
        $(let builder = $fields.set(builder, stringify!($name), |own, value: $type| own.$name(value))?;)*
        builder
    }};
}
pub(crate) use options;

/// An object whose names are the user's.
pub(crate) struct Named<'a, T>(pub Vec<(&'a str, T)>);

pub(crate) type Names<'a> = Vec<&'a str>;

impl<'a, T: FromField<'a>> FromField<'a> for Named<'a, T> {
    fn read(field: Field<'a>) -> Result<Self> {
        let each = |(name, json): (&'a String, _)| Ok((name.as_str(), Field { name, json, ..field }.read()?));
        field.fields()?.all.iter().map(each).collect::<Result<_>>().map(Self)
    }
}

impl<'a, T: FromField<'a>> FromField<'a> for Vec<T> {
    fn read(field: Field<'a>) -> Result<Self> {
        let items = field.json.as_array().ok_or_else(|| field.is_not("a list"))?;
        items.iter().map(|json| Field { json, ..field }.read()).collect()
    }
}

impl<'a, T: FromField<'a>> FromField<'a> for Option<T> {
    fn read(field: Field<'a>) -> Result<Self> {
        (!field.json.is_null()).then(|| field.read()).transpose()
    }
}

impl<'a> FromField<'a> for Field<'a> {
    fn read(field: Field<'a>) -> Result<Self> {
        Ok(field)
    }
}

macro_rules! plain {
    ($($type:ty, $expected:literal, $read:expr;)*) => {$(
        impl<'a> FromField<'a> for $type {
            fn read(field: Field<'a>) -> Result<Self> {
                let read: fn(&'a Value) -> Option<Self> = $read;
                read(field.json).ok_or_else(|| field.is_not($expected))
            }
        }
    )*};
}

plain! {
    bool, "true or false", Value::as_bool;
    f64, "a number", Value::as_f64;
    u64, "a whole number from 0 to 2^64 - 1", Value::as_u64;
    usize, "a whole number that is not negative", |json| json.as_u64()?.try_into().ok();
    &'a str, "text", Value::as_str;
    String, "text", |json| json.as_str().map(str::to_owned);
    char, "one character", |json| json.as_str()?.parse().ok();
    Duration, "a number of seconds", |json| Duration::try_from_secs_f64(json.as_f64()?).ok();
}

impl FromField<'_> for Backend {
    fn read(field: Field<'_>) -> Result<Self> {
        field.read::<&str>()?.parse()
    }
}

impl FromField<'_> for Gradient {
    fn read(field: Field<'_>) -> Result<Self> {
        field.choice(&[("reverse", Self::Reverse), ("forward", Self::Forward)])
    }
}
