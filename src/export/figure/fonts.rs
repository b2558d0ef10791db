//! The bundled font in figures, and the system's for the scripts that it lacks.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use allsorts::binary::read::ReadScope;
use allsorts::font_data::FontData;
use allsorts::subset::{CmapTarget, SubsetProfile, subset};
use base64::Engine;
use resvg::usvg::{self, fontdb::Database};

use super::{Use, svg};
use crate::views::figure::Figure;
use crate::views::{INTER, INTER_BOLD, has_glyph};

fn bundled() -> Database {
    let mut fonts = Database::new();
    [INTER, INTER_BOLD].into_iter().for_each(|font| fonts.load_font_data(font.into()));
    fonts
}

/// Looking through the system's fonts is slow, and only other scripts need them.
static WITH_SYSTEM: LazyLock<Arc<Database>> = LazyLock::new(|| {
    let (mut fonts, mut system) = (bundled(), Database::new());
    system.load_system_fonts();
    // The first that has a glyph is taken: an upright sans-serif if possible, and never by the order on disk.
    let mut faces: Vec<_> = system.faces().filter(|face| !face.post_script_name.starts_with("Inter")).collect();
    faces.sort_by_key(|face| {
        (!face.post_script_name.contains("Sans"), face.weight.0.abs_diff(400), &face.post_script_name)
    });
    faces.into_iter().for_each(|face| _ = fonts.push_face_info(face.clone()));
    Arc::new(fonts)
});

/// The figure with its text turned into glyphs.
pub fn typeset(figure: &Figure, warnings: &mut Vec<String>) -> Result<usvg::Tree, String> {
    let labels = figure.parts.iter().flat_map(|part| &part.scene.labels);
    let foreign: BTreeSet<char> = labels.flat_map(|label| label.text.chars()).filter(|&c| !has_glyph(c)).collect();
    let fontdb = if foreign.is_empty() { Arc::new(bundled()) } else { WITH_SYSTEM.clone() };
    let is_in = |id, character: char| {
        fontdb.with_face_data(id, |data, index| ttf_parser::Face::parse(data, index).ok()?.glyph_index(character))
    };
    let is_missing = |&character: &char| fontdb.faces().all(|face| is_in(face.id, character).flatten().is_none());
    let missing: String = foreign.into_iter().filter(is_missing).take(12).collect();
    warnings.extend((!missing.is_empty()).then(|| format!("no installed font has `{missing}`, which shows as boxes")));
    usvg::Tree::from_str(&svg(figure, Use::Drawing), &usvg::Options { fontdb, ..usvg::Options::default() })
        .map_err(|error| error.to_string())
}

/// CSS that embeds as much of the bundled font as `text` needs.
pub fn font_faces(text: impl Iterator<Item = char>, is_bold: bool) -> String {
    let data = if is_bold { INTER_BOLD } else { INTER };
    let face = ttf_parser::Face::parse(data, 0).expect("the bundled font is valid");
    let characters: BTreeSet<char> = text.collect();
    if characters.is_empty() {
        return String::new();
    }
    let glyphs = characters.into_iter().chain([' ']).filter_map(|character| face.glyph_index(character));
    let glyphs: BTreeSet<u16> = glyphs.map(|glyph| glyph.0).chain([0]).collect();
    let font = ReadScope::new(data).read::<FontData<'_>>().expect("the bundled font is valid");
    let tables = font.table_provider(0).expect("the bundled font is valid");
    let part = subset(&tables, &Vec::from_iter(glyphs), &SubsetProfile::Minimal, CmapTarget::Unicode)
        .expect("any of its glyphs make a font");
    let (weight, part) = (if is_bold { 600 } else { 400 }, base64::engine::general_purpose::STANDARD.encode(part));
    format!("@font-face{{font-family:Inter;font-weight:{weight};src:url(data:font/otf;base64,{part})}}")
}
