//! The bundled font, measured here so that the screen and a figure break labels alike.

use std::sync::LazyLock;

use ttf_parser::Face;

pub const INTER: &[u8] = include_bytes!("../../assets/fonts/Inter-Regular.otf");
pub const INTER_BOLD: &[u8] = include_bytes!("../../assets/fonts/Inter-SemiBold.otf");

static FACE: LazyLock<Face<'static>> = LazyLock::new(|| Face::parse(INTER, 0).expect("the bundled font is valid"));
static BOLD: LazyLock<Face<'static>> = LazyLock::new(|| Face::parse(INTER_BOLD, 0).expect("the bundled font is valid"));
static ASCII: LazyLock<[f32; 128]> = LazyLock::new(|| std::array::from_fn(|code| look_up(&FACE, code as u8 as char)));

/// A character that the font lacks comes from another. Hebrew and Arabic are narrow, pictographs wide, the rest square.
fn look_up(face: &Face<'_>, character: char) -> f32 {
    let advance = face.glyph_index(character).and_then(|glyph| face.glyph_hor_advance(glyph));
    let guess = match character {
        '\u{590}'..'\u{700}' => 0.65,
        '\u{1f000}'..'\u{20000}' => 1.3,
        _ => 1.0,
    };
    advance.map_or(guess, |advance| f32::from(advance) / f32::from(face.units_per_em()))
}

pub fn width_in(text: &str, size: f32, is_bold: bool) -> f32 {
    if is_bold {
        text.chars().map(|character| look_up(&BOLD, character)).sum::<f32>() * size
    } else {
        text_width(text, size)
    }
}

pub fn has_glyph(character: char) -> bool {
    FACE.glyph_index(character).is_some()
}

/// In units of the type size.
pub fn advance(character: char) -> f32 {
    ASCII.get(character as usize).copied().unwrap_or_else(|| look_up(&FACE, character))
}

pub fn text_width(text: &str, size: f32) -> f32 {
    text.chars().map(advance).sum::<f32>() * size
}

/// As [`cut_to_fit`], but keeps the end too where there is room: long names often differ only there.
pub fn cut_in_middle(text: &str, size: f32, room: f32) -> Option<String> {
    if text_width(text, size) <= room {
        return Some(text.into());
    }
    let mut end_room = if room < 7.0 * size { 0.0 } else { room * 0.45 / size };
    let fits = |&(_, character): &(usize, char)| {
        end_room -= advance(character);
        end_room >= 0.0
    };
    let (start, end) =
        text.split_at(text.char_indices().rev().take_while(fits).last().map_or(text.len(), |(at, _)| at));
    Some(cut_to_fit(start, size, room - text_width(end, size))? + end)
}

/// `text` if it fits, or else its start and an ellipsis. `None` if that would leave under three characters.
pub fn cut_to_fit(text: &str, size: f32, room: f32) -> Option<String> {
    let (mut width, mut cut) = (0.0, None);
    for (count, (start, character)) in text.char_indices().enumerate() {
        if count >= 3 && (width + advance('…')) * size <= room {
            cut = Some(start);
        }
        width += advance(character);
        if width * size > room {
            return cut.map(|cut| format!("{}…", text[..cut].trim_end()));
        }
    }
    Some(text.into())
}
