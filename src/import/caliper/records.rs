//! The syntax of a `.cali` file's lines: `key=value=value,key=value`, with backslashes that escape.

use std::borrow::Cow;

use crate::text::clipped;

pub type Parsed<T> = Result<T, String>;

/// Each field's values, still escaped and joined by `=`.
#[derive(Default)]
pub struct Record<'a> {
    pub kind: &'a str,
    pub id: &'a str,
    pub parent: &'a str,
    pub references: &'a str,
    pub attributes: &'a str,
    pub data: &'a str,
}

/// Splits where `separator` has no backslash before it.
pub fn split(text: &str, separator: u8) -> impl Iterator<Item = &str> {
    let mut rest = Some(text).filter(|text| !text.is_empty());
    std::iter::from_fn(move || {
        let (text, mut end) = (rest?, 0);
        while let Some(&byte) = text.as_bytes().get(end).filter(|&&byte| byte != separator) {
            end += 1 + usize::from(byte == b'\\');
        }
        rest = text.get(end + 1..);
        Some(&text[..end.min(text.len())])
    })
}

pub fn unescape(text: &str) -> Cow<'_, str> {
    if !text.contains('\\') {
        return text.into();
    }
    let (mut plain, mut characters) = (String::with_capacity(text.len()), text.chars());
    while let Some(character) = characters.next() {
        let escaped = (character == '\\').then(|| characters.next()).flatten();
        plain.push(escaped.map_or(character, |escaped| if escaped == 'n' { '\n' } else { escaped }));
    }
    plain.into()
}

pub fn whole<T: std::str::FromStr>(text: &str, what: &str) -> Parsed<T> {
    text.parse().map_err(|_| format!("{what} is `{}`, not a whole number", clipped(text, 40)))
}

impl<'a> Record<'a> {
    pub fn parse(line: &'a str) -> Self {
        let mut record = Self::default();
        for (key, values) in split(line, b',').filter_map(|field| field.split_once('=')) {
            match key {
                "__rec" => record.kind = values,
                "id" => record.id = values,
                "parent" => record.parent = values,
                "ref" => record.references = values,
                "attr" => record.attributes = values,
                "data" => record.data = values,
                _ => {}
            }
        }
        record
    }

    /// Pairs of an attribute's id and its value.
    pub fn entries(&self) -> impl Iterator<Item = Parsed<(u64, &'a str)>> {
        let (mut attributes, mut values) = (split(self.attributes, b'='), split(self.data, b'='));
        let has_empty_value = !self.attributes.contains('=');
        std::iter::from_fn(move || match (attributes.next(), values.next()) {
            (None, None) => None,
            (Some(id), value) if value.is_some() || has_empty_value => {
                Some(whole(id, "attr").map(|id| (id, value.unwrap_or_default())))
            }
            _ => Some(Err("attr and data differ in length".into())),
        })
    }
}
