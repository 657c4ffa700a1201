//! Splits R's text into names, constants and punctuation.

use std::io::BufRead;

/// The most bytes in one name or string.
const MAX_TOKEN: usize = 1 << 20;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    Number(f64),
    /// Bare or in backticks.
    Name(String),
    Text(String),
    Arrow,
    /// What R prints for a thing that it cannot write down, such as `<pointer: 0x1f>`.
    Opaque,
    Mark(char),
    End,
}

pub(super) struct Tokens<'a> {
    bytes: Box<dyn BufRead + 'a>,
    word: Vec<u8>,
    lines_read: usize,
    after_carriage_return: bool,
    /// The token that `advance` returns next, its line, and whether it is the first on that line.
    pub next: Token,
    pub line: usize,
    pub begins_line: bool,
    pub follows_space: bool,
}

/// What is wrong at the current line.
pub(super) type Parsed<T> = Result<T, String>;

impl<'a> Tokens<'a> {
    /// The first `advance` returns `End`, and loads the first token.
    pub fn new(bytes: Box<dyn BufRead + 'a>) -> Self {
        let word = Vec::new();
        Self {
            bytes,
            word,
            lines_read: 0,
            after_carriage_return: false,
            next: Token::End,
            line: 1,
            begins_line: true,
            follows_space: false,
        }
    }

    pub fn advance(&mut self) -> Parsed<Token> {
        let lines_before = self.lines_read;
        let mut in_comment = false;
        self.follows_space = false;
        while let Some(byte) = self.peek()? {
            in_comment = byte == b'#' || (in_comment && !matches!(byte, b'\n' | b'\r'));
            // 0x1a is the end-of-file mark of DOS.
            if !(in_comment || byte.is_ascii_whitespace() || byte == 0x1a) {
                break;
            }
            self.follows_space = true;
            self.take()?;
        }
        (self.line, self.begins_line) = (self.lines_read + 1, self.lines_read > lines_before);
        let token = self.read()?;
        Ok(std::mem::replace(&mut self.next, token))
    }

    /// Passes over this mark if it is next.
    pub fn skip(&mut self, mark: char) -> Parsed<bool> {
        Ok(self.next == Token::Mark(mark) && self.advance().map(|_| true)?)
    }

    fn peek(&mut self) -> Parsed<Option<u8>> {
        Ok(self.bytes.fill_buf().map_err(|error| error.to_string())?.first().copied())
    }

    fn take(&mut self) -> Parsed<Option<u8>> {
        let byte = self.peek()?;
        self.bytes.consume(usize::from(byte.is_some()));
        self.lines_read += usize::from(byte == Some(b'\r') || (byte == Some(b'\n') && !self.after_carriage_return));
        self.after_carriage_return = byte == Some(b'\r');
        Ok(byte)
    }

    fn push(&mut self, byte: u8) -> Parsed<()> {
        self.word.push(byte);
        if self.word.len() > MAX_TOKEN { Err("a name or string is over the limit of 1 MiB".to_owned()) } else { Ok(()) }
    }

    fn take_while(&mut self, belongs: impl Fn(u8, &[u8]) -> bool) -> Parsed<()> {
        while let Some(byte) = self.peek()?.filter(|&byte| belongs(byte, &self.word)) {
            self.take()?;
            self.push(byte)?;
        }
        Ok(())
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.word).into_owned()
    }

    fn read(&mut self) -> Parsed<Token> {
        let is_in_word = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_' | 0x80..);
        self.word.clear();
        match self.take()? {
            None => Ok(Token::End),
            Some(b'`') => self.quoted(b'`').map(Token::Name),
            Some(quote @ (b'"' | b'\'')) => self.quoted(quote).map(Token::Text),
            Some(b'<') if self.peek()? == Some(b'-') => self.take().map(|_| Token::Arrow),
            Some(b'<') => {
                self.take_while(|byte, _| !matches!(byte, b'>' | b'\n' | b'\r'))?;
                Ok(if self.take()? == Some(b'>') { Token::Opaque } else { Token::Mark('<') })
            }
            Some(first) if is_in_word(first) => {
                self.push(first)?;
                let is_number = first.is_ascii_digit() || first == b'.' && matches!(self.peek()?, Some(b'0'..=b'9'));
                let is_exponent_sign = |byte: u8, word: &[u8]| {
                    let marks = if is_hexadecimal(word) { b"pP" } else { b"eE" };
                    is_number && matches!(byte, b'+' | b'-') && word.last().is_some_and(|last| marks.contains(last))
                };
                self.take_while(|byte, word| is_in_word(byte) || is_exponent_sign(byte, word))?;
                if !is_number {
                    return Ok(Token::Name(self.text()));
                }
                let value = str::from_utf8(&self.word).ok().and_then(number);
                value.map(Token::Number).ok_or_else(|| format!("`{:.60}` is not a real number", self.text()))
            }
            Some(mark) => Ok(Token::Mark(mark.into())),
        }
    }

    fn quoted(&mut self, quote: u8) -> Parsed<String> {
        loop {
            match self.take()? {
                None => return Err("a quote opens here and is not closed".to_owned()),
                Some(byte) if byte == quote => return Ok(self.text()),
                Some(b'\\') => self.escape()?,
                Some(byte) => self.push(byte)?,
            }
        }
    }

    fn escape(&mut self) -> Parsed<()> {
        const CONTROLS: &[u8] = b"abtnvfr";
        if let Some(b'0'..=b'7') = self.peek()? {
            let byte = self.digits(8, 3)?;
            return self.push(byte as u8);
        }
        match self.take()? {
            Some(b'x') => self.digits(16, 2).and_then(|byte| self.push(byte as u8)),
            Some(letter @ (b'u' | b'U')) => {
                let braced = self.peek()? == Some(b'{') && self.take()?.is_some();
                let code = self.digits(16, if letter == b'u' { 4 } else { 8 })?;
                let is_closed = !braced || self.take()? == Some(b'}');
                let character =
                    char::from_u32(code).filter(|_| is_closed).ok_or("a `\\u` escape is not a character")?;
                character.to_string().bytes().try_for_each(|byte| self.push(byte))
            }
            Some(byte) => self.push(CONTROLS.iter().position(|&letter| letter == byte).map_or(byte, |at| 7 + at as u8)),
            None => Ok(()),
        }
    }

    fn digits(&mut self, radix: u32, most: usize) -> Parsed<u32> {
        let mut value = 0;
        for _ in 0..most {
            let Some(digit) = self.peek()?.and_then(|byte| char::from(byte).to_digit(radix)) else { break };
            self.take()?;
            value = value * radix + digit;
        }
        Ok(value)
    }
}

fn is_hexadecimal(word: &[u8]) -> bool {
    matches!(word, [b'0', b'x' | b'X', ..])
}

/// Such as `5L`, `1e+05` and, as R writes what decimals cannot give exactly, `0x1.8p+1`.
fn number(word: &str) -> Option<f64> {
    let word = word.strip_suffix('L').unwrap_or(word);
    if !is_hexadecimal(word.as_bytes()) {
        return word.parse().ok();
    }
    let (digits, exponent) = word[2..].split_once(['p', 'P']).unwrap_or((&word[2..], "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mantissa = u64::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    Some(libm::scalbn(mantissa as f64, exponent.parse::<i32>().ok()?.checked_sub(4 * fraction.len() as i32)?))
}
