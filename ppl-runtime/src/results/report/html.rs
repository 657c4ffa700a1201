//! The page's frame, and the one way in which users' text enters it.

use crate::base::error::{ErrorKind, Result};
use crate::results::plot::ink::Ink;
use crate::results::plot::sheet::Sheet;
use crate::results::plot::text::shortened;

const STYLE: &str = include_str!("style.css");

/// The widths of pictures that stand one, two and three abreast.
pub(super) const WHOLE: f64 = 1120.0;
pub(super) const HALF: f64 = 540.0;
pub(super) const THIRD: f64 = 360.0;

#[derive(Default)]
pub(super) struct Page {
    body: String,
    links: String,
}

impl Page {
    /// Appends markup, in which all users' text has been through [`text`].
    pub fn add(&mut self, markup: impl AsRef<str>) {
        self.body.push_str(markup.as_ref());
        self.body.push('\n');
    }

    pub fn section(&mut self, title: &'static str) {
        let id = title.to_lowercase().replace(' ', "-");
        self.links.push_str(&format!("<a href=\"#{id}\">{title}</a>"));
        self.add(format!("<h2 id=\"{id}\">{title}</h2>"));
    }

    pub fn note(&mut self, markup: impl AsRef<str>) {
        self.add(format!("<p class=\"note\">{}</p>", markup.as_ref()));
    }

    /// A picture under a caption, which is markup.
    pub fn figure(&mut self, caption: &str, width: f64, mut sheet: Sheet) -> Result<()> {
        sheet.width = Some(width);
        let svg = sheet.svg()?;
        self.add(format!("<figure><figcaption>{caption}</figcaption>{svg}</figure>"));
        Ok(())
    }

    /// A row of figures, each with its label, value, decimal places and whether it is bad. NaN is left out.
    pub fn tiles(&mut self, tiles: &[(&str, f64, usize, bool)]) {
        self.add("<div class=\"tiles\">");
        for &(label, value, places, is_bad) in tiles.iter().filter(|tile| !tile.1.is_nan()) {
            let value = if value.abs() >= 1e9 { format!("{value:.1e}") } else { format!("{value:.places$}") };
            self.add(format!("<div><b{}>{value}</b>{label}</div>", flag(is_bad)));
        }
        self.add("</div>");
    }

    /// What the draws do not allow gets a note, and the rest of the page is still made.
    pub fn unless_refused<T>(&mut self, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Err(error) if error.kind() == ErrorKind::Request => {
                self.note(format!("Not shown: {}.", text(&error.to_string(), 1000)));
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    pub fn finish(self, title: &str, facts: &str) -> String {
        let (Self { body, links }, title) = (self, text(title, 80));
        format!(
            "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
             <title>{title}</title>\n<style>\n{STYLE}</style></head><body>\n\
             <header><div><h1>{title}</h1><p class=\"note\">{facts}</p></div><nav>{links}</nav></header>\n\
             <main>\n{body}</main></body></html>\n"
        )
    }
}

/// The attribute of an element that shows a figure beyond its limit.
pub(super) fn flag(is_bad: bool) -> &'static str {
    if is_bad { " class=\"flag\"" } else { "" }
}

/// An entry of a legend that several pictures share; `label` is markup.
pub(super) fn key(Ink { rgb: [red, green, blue], opacity }: Ink, label: &str) -> String {
    format!("<span class=\"key\"><i style=\"background:rgba({red},{green},{blue},{opacity})\"></i>{label}</span>")
}

/// Users' text as markup.
pub(super) fn text(text: &str, most: usize) -> String {
    html_escape::encode_quoted_attribute(&shortened(text, most)).into_owned()
}

/// The name of a variable or an element as markup.
pub(super) fn name(name: &str) -> String {
    text(name, 60)
}
