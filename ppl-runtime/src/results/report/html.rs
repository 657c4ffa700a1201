//! The page's frame, and the one way in which users' text enters it.

const STYLE: &str = include_str!("style.css");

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
    pub fn figure(&mut self, caption: &str, svg: &str) {
        self.add(format!("<figure><figcaption>{caption}</figcaption>{svg}</figure>"));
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

/// At most `most` characters, none of them a control. The end stays, since it tells elements apart.
pub(super) fn shortened(text: &str, most: usize) -> String {
    let visible = |character: char| {
        if character.is_control() { ' ' } else { character }
    };
    let characters: Vec<char> = text.chars().map(visible).collect();
    if characters.len() <= most {
        return characters.into_iter().collect();
    }
    let (head, tail) = (&characters[..most - 1 - most / 3], &characters[characters.len() - most / 3..]);
    head.iter().chain(&['…']).chain(tail).collect()
}

/// Users' text as markup.
pub(super) fn text(text: &str, most: usize) -> String {
    html_escape::encode_quoted_attribute(&shortened(text, most)).into_owned()
}

/// The name of a variable or an element as markup.
pub(super) fn name(name: &str) -> String {
    text(name, 60)
}
