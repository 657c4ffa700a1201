//! Makes users' text safe to show, and fits it into the room that it has.

use std::collections::HashMap;

use unicode_width::UnicodeWidthChar;

use super::ink::Ink;

/// Marks that take no room could otherwise pile up without end.
const MOST_CHARACTERS: usize = 300;

#[derive(Clone, Copy)]
pub(crate) struct Font {
    pub size: f64,
    pub is_bold: bool,
    pub ink: Ink,
}

impl Font {
    pub const SMALL: Self = Self { size: 11.5, is_bold: false, ink: Ink::GREY };
    pub const LABEL: Self = Self { size: 12.0, is_bold: false, ink: Ink::DARK };
    pub const HEADING: Self = Self { size: 12.0, is_bold: true, ink: Ink::DARK };
    pub const TITLE: Self = Self { size: 15.0, is_bold: true, ink: Ink::DARK };

    /// The viewer picks the typeface, so this allows for a wide one, such as Verdana or DejaVu Sans.
    pub fn width(self, text: &str) -> f64 {
        let ems = |character: char| match character {
            'i' | 'j' | 'l' | 'I' | '.' | ',' | '\'' | ' ' => 0.32,
            'f' | 'r' | 't' | '-' | ':' | ';' | '!' | '|' | '/' | '(' | ')' | '[' | ']' => 0.41,
            'm' | 'w' | 'M' | 'W' | '@' | '%' | '…' | '—' | 'Ж' | 'Ш' | 'Щ' | 'Ю' | 'ж' | 'ш' | 'щ' | 'ю' => {
                1.02
            }
            'a'..='z' | '0'..='9' | '_' | '"' | '`' => 0.63,
            'A'..='Z' => 0.75,
            _ if character.is_ascii() => 0.84,
            '\u{1f000}'..='\u{1ffff}' => 1.3,
            _ => [0.0, 0.74, 1.02][character.width().unwrap_or(1).min(2)],
        };
        text.chars().map(ems).sum::<f64>() * self.size * if self.is_bold { 1.14 } else { 1.0 }
    }

    /// The text, shortened until it is no wider than `room`.
    pub fn fitted(self, text: &str, room: f64) -> String {
        let whole = shortened(text, MOST_CHARACTERS);
        if self.width(&whole) <= room {
            return whole;
        }
        let lengths = Vec::from_iter(1..whole.chars().count());
        shortened(&whole, lengths.partition_point(|&length| self.width(&shortened(&whole, length)) <= room).max(1))
    }

    /// Labels that shortening makes alike get their positions too.
    pub fn fitted_apart(self, labels: &[String], room: f64) -> Vec<String> {
        let fitted = Vec::from_iter(labels.iter().map(|label| self.fitted(label, room)));
        let mut uses: HashMap<&str, usize> = HashMap::new();
        fitted.iter().for_each(|label| *uses.entry(label).or_default() += 1);
        let told_apart = |(position, (short, whole)): (usize, (&String, &String))| match uses[short.as_str()] {
            2.. if short != whole => self.fitted(&format!("{whole} #{position}"), room),
            _ => short.clone(),
        };
        fitted.iter().zip(labels).enumerate().map(told_apart).collect()
    }

    /// Lines no wider than `room`. A word that is wider on its own, as a sentence of Chinese is, breaks anywhere.
    pub fn wrapped(self, text: &str, room: f64) -> Vec<String> {
        let (mut lines, mut line) = (Vec::new(), String::new());
        for character in shortened(text, 2 * MOST_CHARACTERS).chars() {
            line.push(character);
            if self.width(line.trim_end()) > room {
                let cut = line.rfind(' ').map_or(line.len() - character.len_utf8(), |space| space + 1);
                let rest = line.split_off(cut);
                lines.push(std::mem::replace(&mut line, rest));
            }
        }
        lines.push(line);
        lines.iter().map(|line| line.trim().to_owned()).filter(|line| !line.is_empty()).collect()
    }
}

/// At most `most` characters. The end stays, since it tells elements apart.
///
/// What XML forbids becomes a space, as does what would turn the direction of the text after it.
pub(crate) fn shortened(text: &str, most: usize) -> String {
    let visible = |character: char| match character {
        '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => ' ',
        _ if character.is_control() => ' ',
        _ => character,
    };
    let characters: Vec<char> = text.chars().map(visible).collect();
    if characters.len() <= most {
        return characters.into_iter().collect();
    }
    let (head, tail) = (&characters[..most - 1 - most / 3], &characters[characters.len() - most / 3..]);
    head.iter().chain(&['…']).chain(tail).collect()
}

/// A share such as 0.89 as `89%`.
pub(crate) fn percent(share: f64) -> String {
    format!("{}%", (share * 1e8).round() / 1e6)
}
