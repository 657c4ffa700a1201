//! Reads data as R writes it down: `dump`, `dput` and rstan's `stan_rdump`. It runs no R code.

mod entries;
#[cfg(test)]
mod tests;
mod tokens;
mod value;

use super::source::Source;
use crate::base::error::{Result, invalid};
use crate::data::column::{Cells, File, quoted};
use crate::data::named::Data;
use crate::data::spelling::{Missing, composed};
use tokens::{Parsed, Token, Tokens};
use value::{Builder, Content, Evaluated, Joined, Value};

const MAX_DEPTH: usize = 64;
/// A file in which one of these is called is R's, whatever follows.
const CONSTRUCTORS: [&str; 4] = ["c", "list", "structure", "data.frame"];

/// `None` if the content is not R's. A table's title may begin as an assignment does: `n = 30`.
pub(super) fn read(source: &Source<'_>, missing: &Missing, is_named_r: bool) -> Result<Option<Data>> {
    let mut parser = Parser { tokens: Tokens::new(source.open()?), builder: Builder::default(), depth: 0, is_r: false };
    match parser.objects() {
        Ok(objects) if objects.is_empty() => Ok(None),
        Ok(objects) => {
            // R writes a missing value without quotes, so the text "NA" is a label.
            let missing = if let Missing::Usual = missing { Missing::Only(Vec::new()) } else { missing.clone() };
            let file = File { name: source.name.to_owned(), missing, lacks_scalars: true, ..File::default() };
            Ok(Some(entries::of(objects, file)))
        }
        Err(problem) if parser.is_r || is_named_r => {
            Err(invalid(format!("{}, line {}: {problem}", source.name, parser.tokens.line)))
        }
        Err(_) => Ok(None),
    }
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    builder: Builder,
    depth: usize,
    /// Whether what has been read could not begin a table.
    is_r: bool,
}

impl Parser<'_> {
    /// Each name with its last value. The one value that `dput` writes has the empty name.
    fn objects(&mut self) -> Parsed<Vec<(String, Evaluated)>> {
        let mut objects = Vec::new();
        self.tokens.advance()?;
        while self.tokens.next != Token::End {
            let (Token::Name(name) | Token::Text(name)) = self.tokens.next.clone() else {
                return Err(self.unexpected("a name, as in `y <- c(1, 2)`"));
            };
            self.tokens.advance()?;
            let has_arrow = self.tokens.next == Token::Arrow;
            if objects.is_empty() && self.tokens.next == Token::Mark('(') && CONSTRUCTORS.contains(&name.as_str()) {
                self.builder.may_be_bugs = name == "list";
                objects.push((String::new(), self.call(&name)?));
            } else if has_arrow || self.tokens.next == Token::Mark('=') {
                // A column may be called `t<-5`, but hardly `t <- 5`.
                self.is_r |= has_arrow && self.tokens.follows_space;
                self.tokens.advance()?;
                objects.push((composed(&name).into_owned(), self.value()?));
            } else {
                return Err(self.unexpected(&format!("`<-` after {}", quoted(&name))));
            }
            if !(self.tokens.begins_line || self.tokens.skip(';')? || self.tokens.next == Token::End) {
                return Err(self.unexpected("the end of the line; only values are read, not arithmetic"));
            }
            self.tokens.skip(';')?;
            self.is_r |= has_arrow;
        }
        let mut seen = std::collections::HashSet::new();
        objects.reverse();
        objects.retain(|(name, _)| seen.insert(name.clone()));
        objects.reverse();
        Ok(objects)
    }

    fn unexpected(&self, expected: &str) -> String {
        let found = match &self.tokens.next {
            Token::Number(number) => format!("`{number}`"),
            Token::Name(text) | Token::Text(text) => quoted(text),
            Token::Arrow => "`<-`".to_owned(),
            Token::Opaque => "`<`".to_owned(),
            Token::Mark(mark) => format!("{mark:?}"),
            Token::End => "the end of the file".to_owned(),
        };
        format!("found {found}, but R's data format has here {expected}")
    }

    fn value(&mut self) -> Parsed<Evaluated> {
        let first = self.operand()?;
        self.rest_of_value(first)
    }

    fn rest_of_value(&mut self, first: Evaluated) -> Parsed<Evaluated> {
        if !self.tokens.skip(':')? {
            return Ok(first);
        }
        let last = self.operand()?;
        Ok(self.builder.range(first, last))
    }

    fn operand(&mut self) -> Parsed<Evaluated> {
        let is_negated = !self.tokens.skip('+')? && self.tokens.skip('-')?;
        if matches!(self.tokens.next, Token::Arrow | Token::Mark(_) | Token::End) {
            return Err(self.unexpected("a value"));
        }
        let token = self.tokens.advance()?;
        let mut value = self.begun_by(token)?;
        match &mut value {
            Ok(Value { content: Content::Vector(Cells::Numbers(numbers)), .. }) if is_negated => {
                numbers.iter_mut().for_each(|number| *number = -*number);
            }
            Ok(_) if is_negated => return Err("only numbers can be negative".to_owned()),
            _ => {}
        }
        Ok(value)
    }

    fn begun_by(&mut self, token: Token) -> Parsed<Evaluated> {
        let bare = |value| Ok(Value { is_bare: true, ..value });
        let number = |number| bare(Value::numbers(vec![number]));
        Ok(match token {
            Token::Number(value) => number(value),
            Token::Text(text) => bare(Value::texts([text.as_str()])),
            Token::Name(name) if self.tokens.next == Token::Mark('(') => self.call(&name)?,
            Token::Name(name) => match name.as_str() {
                "TRUE" | "T" => number(1.0),
                "FALSE" | "F" => number(0.0),
                "NA" | "NA_integer_" | "NA_real_" | "NaN" | "nan" => number(f64::NAN),
                "Inf" | "inf" | "Infinity" | "infinity" => number(f64::INFINITY),
                "NA_character_" => bare(Value::texts([""])),
                "NULL" => Ok(Content::Null.into()),
                _ => Err(format!("it refers to `{name:.60}`, but only values are read; save it with `dump`")),
            },
            _ => Err("it is something that R could not write down".to_owned()),
        })
    }

    /// Reads the arguments of a function, from its opening bracket.
    fn call(&mut self, function: &str) -> Parsed<Evaluated> {
        let (line, is_constructor) = (self.tokens.line, CONSTRUCTORS.contains(&function));
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            self.is_r = true;
            return Err(format!("calls are nested over the limit of {MAX_DEPTH} deep"));
        }
        self.tokens.advance()?;
        let (mut joined, mut arguments) = (Joined::new(), Vec::new());
        while self.tokens.next != Token::Mark(')') {
            match self.argument()? {
                (name, value) if function == "c" => joined.add(name, value),
                argument => arguments.push(argument),
            }
            let has_more = self.tokens.skip(',')?;
            // With one argument it may be the name of a column, such as `c(t)`.
            self.is_r |= is_constructor && has_more;
            if !has_more && self.tokens.next != Token::Mark(')') {
                return Err(self.unexpected(&format!("`,` or the `)` of the `{function:.60}(` on line {line}")));
            }
        }
        self.tokens.advance()?;
        self.depth -= 1;
        Ok(if function == "c" { joined.finish() } else { self.builder.call(function, arguments) })
    }

    fn argument(&mut self) -> Parsed<(Option<String>, Evaluated)> {
        if !matches!(self.tokens.next, Token::Name(_) | Token::Text(_)) {
            return Ok((None, self.value()?));
        }
        match self.tokens.advance()? {
            Token::Name(name) | Token::Text(name) if self.tokens.next == Token::Mark('=') => {
                self.tokens.advance()?;
                Ok((Some(name), self.value()?))
            }
            token => {
                let first = self.begun_by(token)?;
                Ok((None, self.rest_of_value(first)?))
            }
        }
    }
}
