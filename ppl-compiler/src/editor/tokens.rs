//! A block's tokens, in a form that slice patterns can match.

use proc_macro2::{Delimiter, Ident, Literal, Spacing, TokenStream, TokenTree};

use crate::syntax::MAX_BRACKETS;
use Token::{Arrow, Colons, Curly, Mark, Operator, Round, Square, Update, Word};

pub enum Token {
    Word(Ident),
    Literal(Literal),
    Mark(char),
    /// `::`
    Colons,
    /// `->`
    Arrow,
    /// `+=` and its kin.
    Update,
    /// Any other run of marks whose parts mean something else alone, such as `..` and `==`.
    Operator,
    Round(Vec<Token>),
    Square(Vec<Token>),
    Curly(Vec<Token>),
}

pub fn read(stream: TokenStream) -> Vec<Token> {
    read_nested(stream, 0)
}

fn read_nested(stream: TokenStream, depth: usize) -> Vec<Token> {
    let (mut tokens, mut joined) = (Vec::new(), None);
    for tree in stream {
        let before = joined.take();
        match tree {
            // The model language has no such keyword, but the Rust of the outline has.
            TokenTree::Ident(word) if word == "gen" => tokens.push(Word(Ident::new_raw("gen", word.span()))),
            TokenTree::Ident(word) => tokens.push(Word(word)),
            TokenTree::Literal(literal) => tokens.push(Token::Literal(literal)),
            TokenTree::Punct(mark) => {
                joined = (mark.spacing() == Spacing::Joint).then(|| mark.as_char());
                let pair = before.and_then(|first| pair(first, mark.as_char()));
                tokens.truncate(tokens.len() - usize::from(pair.is_some()));
                tokens.push(pair.unwrap_or(Mark(mark.as_char())));
            }
            TokenTree::Group(_) if depth == MAX_BRACKETS => {}
            TokenTree::Group(group) => {
                let inner = read_nested(group.stream(), depth + 1);
                match group.delimiter() {
                    Delimiter::Parenthesis => tokens.push(Round(inner)),
                    Delimiter::Bracket => tokens.push(Square(inner)),
                    Delimiter::Brace => tokens.push(Curly(inner)),
                    Delimiter::None => tokens.extend(inner),
                }
            }
        }
    }
    tokens
}

fn pair(first: char, second: char) -> Option<Token> {
    match (first, second) {
        (':', ':') => Some(Colons),
        ('-', '>') => Some(Arrow),
        ('+' | '-' | '*' | '/', '=') => Some(Update),
        ('=' | '!' | '<' | '>' | '.', '=') | ('.', '.') | ('|', '|') => Some(Operator),
        _ => None,
    }
}

impl Token {
    pub fn is(&self, keyword: &str) -> bool {
        matches!(self, Word(word) if word == keyword)
    }
}

/// The tokens before the first at which `ends` holds, and the rest.
pub fn split_at(tokens: &[Token], ends: impl Fn(&[Token]) -> bool) -> (&[Token], &[Token]) {
    tokens.split_at((0..tokens.len()).find(|&at| ends(&tokens[at..])).unwrap_or(tokens.len()))
}

/// What is in the brackets of each leading attribute, and the rest.
pub fn split_attributes(mut tokens: &[Token]) -> (Vec<&[Token]>, &[Token]) {
    let mut attributes = Vec::new();
    while let [Mark('#'), Square(inner), rest @ ..] = tokens {
        attributes.push(inner.as_slice());
        tokens = rest;
    }
    (attributes, tokens)
}

/// The type after a leading `:` or `->`, which is empty if there is none, and the rest.
pub fn split_type(tokens: &[Token]) -> (&[Token], &[Token]) {
    let [Mark(':') | Arrow, tokens @ ..] = tokens else { return (&[], tokens) };
    match tokens {
        [Word(_), Mark('<'), ..] => {
            let (inner, _) = split_at(tokens, |rest| !matches!(rest[0], Word(_) | Mark('<')));
            let closing = tokens[inner.len()..].iter().take_while(|token| matches!(token, Mark('>')));
            tokens.split_at(inner.len() + closing.count())
        }
        [Word(_) | Square(_) | Round(_), ..] => tokens.split_at(1),
        _ => (&[], tokens),
    }
}

/// The text of the doc comments among some attributes.
pub fn docs(attributes: &[&[Token]]) -> String {
    let line = |attribute: &&[Token]| match attribute {
        [Word(doc), Mark('='), Token::Literal(literal)] if doc == "doc" => match syn::Lit::new(literal.clone()) {
            syn::Lit::Str(line) => Some(line.value()),
            _ => None,
        },
        _ => None,
    };
    let lines = Vec::from_iter(attributes.iter().filter_map(line));
    Vec::from_iter(lines.iter().map(|line| line.strip_prefix(' ').unwrap_or(line))).join("\n")
}

/// A type as the user would write it, if there is one.
pub fn type_text(ty: &[Token]) -> Option<String> {
    let part = |token: &Token| match token {
        Word(word) => Some(word.to_string()),
        Token::Literal(literal) => Some(literal.to_string()),
        Mark(mark @ ('<' | '>')) => Some(mark.to_string()),
        Mark(mark @ (',' | ';')) => Some(format!("{mark} ")),
        Mark(mark) => Some(format!(" {mark} ")),
        Round(inner) => Some(format!("({})", type_text(inner)?)),
        Square(inner) => Some(format!("[{}]", type_text(inner)?)),
        Colons => Some("::".to_owned()),
        Arrow | Update | Operator | Curly(_) => None,
    };
    ty.iter().map(part).collect::<Option<String>>().filter(|text| !text.is_empty())
}
