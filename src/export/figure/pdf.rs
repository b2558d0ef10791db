//! One page of vectors and real text, with the glyphs in use embedded. It holds no date, so that it is reproducible.

use krilla::Document;
use krilla::configure::{ConfigurationBuilder, PdfVersion};
use krilla::geom::Size;
use krilla::metadata::Metadata;
use krilla::page::PageSettings;
use krilla_svg::{SurfaceExt, SvgSettings};
use resvg::usvg::Tree;

use crate::text::printable;
use crate::views::figure::Figure;

pub fn pdf(figure: &Figure, tree: &Tree) -> Result<Vec<u8>, String> {
    let points = figure.inches() * 72.0;
    let size = Size::from_wh(points.x, points.y).ok_or("the figure has no size")?;
    // What pdfTeX includes without a warning.
    let configuration =
        ConfigurationBuilder::new().with_version(PdfVersion::Pdf15).finish().expect("no standard is asked for");
    let mut document = Document::new_with(krilla::SerializeSettings { configuration, ..Default::default() });
    document.set_metadata(Metadata::new().title(printable(&figure.description).into()).creator("Callscape".into()));
    let mut page = document.start_page_with(PageSettings::new(size));
    let mut surface = page.surface();
    surface.draw_svg(tree, size, SvgSettings::default()).ok_or("the figure cannot be drawn")?;
    surface.finish();
    page.finish();
    document.finish().map_err(|error| format!("cannot be made as PDF: {error}"))
}
