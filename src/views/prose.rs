//! Text that flows into lines.

use ecolor::Color32;
use emath::{Align, Pos2, pos2, vec2};

use super::font::width_in;
use super::{Label, Scene};
use crate::text::printable;

pub struct Prose {
    pub scene: Scene,
    /// On the middle line of the current row.
    pub cursor: Pos2,
    size: f32,
    row: f32,
}

impl Prose {
    pub fn new(width: f32, size: f32, row: f32) -> Self {
        Self { scene: Scene::new(vec2(width, row)), cursor: pos2(0.0, row / 2.0), size, row }
    }

    /// With ordinary leading.
    pub fn of_size(width: f32, size: f32) -> Self {
        Self::new(width, size, (size * 1.3).round())
    }

    pub fn break_line(&mut self) {
        if self.cursor.x > 0.0 {
            self.cursor = pos2(0.0, self.cursor.y + self.row);
            self.scene.size.y += self.row;
        }
    }

    /// Leaves `gap` after what went before, or starts a new row if `width` would not fit there.
    pub fn make_room(&mut self, gap: f32, width: f32) {
        if self.cursor.x > 0.0 {
            self.cursor.x += gap;
            if self.cursor.x + width > self.scene.size.x {
                self.break_line();
            }
        }
    }

    /// Starts a new row first, if that keeps the text in one piece.
    pub fn write_phrase(&mut self, gap: f32, text: &str, colour: Color32, is_bold: bool) {
        let width = width_in(text, self.size, is_bold);
        self.make_room(gap, if width <= self.scene.size.x { width } else { 4.0 * self.size });
        self.write(text, colour, is_bold);
    }

    /// Breaks at blanks, and within a word that is longer than a row.
    pub fn write(&mut self, text: &str, colour: Color32, is_bold: bool) {
        let text = printable(text);
        let mut rest = text.trim();
        while !rest.is_empty() {
            let mut room = self.scene.size.x - self.cursor.x + 0.01;
            let overflows = |(_, character): &(usize, char)| {
                room -= width_in(character.encode_utf8(&mut [0; 4]), self.size, is_bold);
                room < 0.0 && *character != ' '
            };
            let end = match rest.char_indices().find(overflows) {
                None => rest.len(),
                Some((end, _)) if self.cursor.x > 0.0 => rest[..end].rfind(' ').unwrap_or(0),
                Some((end, last)) => rest[..end].rfind(' ').unwrap_or(if end == 0 { last.len_utf8() } else { end }),
            };
            if end > 0 {
                let plain = Label::new(rest[..end].trim_end(), self.size, colour, self.cursor, Align::Min);
                let label = Label { is_bold, ..plain };
                self.cursor.x += label.width().max(0.01);
                self.scene.labels.push(label);
            }
            rest = rest[end..].trim_start();
            if !rest.is_empty() {
                self.break_line();
            }
        }
    }

    /// Cut down to the text, and so of no size if there is none.
    pub fn finish(mut self) -> Scene {
        let right = self.scene.labels.iter().map(|label| label.middle().x + label.width() / 2.0).reduce(f32::max);
        self.scene.size = right.map_or(vec2(0.0, 0.0), |right| vec2(right, self.scene.size.y));
        self.scene
    }
}
