//! A figure as pixels.

use resvg::tiny_skia::{Pixmap, Transform};

use crate::text::grouped;
use crate::views::figure::Figure;

const MAX_PIXELS: f32 = 400e6;

pub struct Raster {
    pub size: [usize; 2],
    /// Opaque.
    pub rgba: Vec<u8>,
}

pub fn raster(figure: &Figure, dpi: f32, warnings: &mut Vec<String>) -> Result<Raster, String> {
    let pixels = (figure.inches() * dpi).round();
    let too_large = || {
        let [width, height] = [pixels.x, pixels.y].map(|side| grouped(side as u64));
        format!("{width} by {height} pixels is past the limit of 400 million")
    };
    let pixmap = (pixels.x * pixels.y <= MAX_PIXELS).then(|| Pixmap::new(pixels.x as u32, pixels.y as u32));
    let (mut pixmap, tree) = (pixmap.flatten().ok_or_else(too_large)?, super::fonts::typeset(figure, warnings)?);
    let [red, green, blue, _] = figure.paper.theme.canvas.to_array();
    pixmap.fill(resvg::tiny_skia::Color::from_rgba8(red, green, blue, u8::MAX));
    let scale = figure.inches().x * dpi / tree.size().width();
    resvg::render(&tree, Transform::from_scale(scale, scale), &mut pixmap.as_mut());
    Ok(Raster { size: [pixels.x as usize, pixels.y as usize], rgba: pixmap.take() })
}

/// It records its resolution, so that it is placed at its true size.
pub fn png(figure: &Figure, warnings: &mut Vec<String>) -> Result<Vec<u8>, String> {
    let (Raster { size: [width, height], rgba }, mut bytes) = (raster(figure, figure.paper.dpi, warnings)?, Vec::new());
    let per_metre = (figure.paper.dpi / 0.0254).round() as u32;
    let mut encoder = png::Encoder::new(&mut bytes, width as u32, height as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_pixel_dims(Some(png::PixelDimensions { xppu: per_metre, yppu: per_metre, unit: png::Unit::Meter }));
    let rgb: Vec<u8> = rgba.chunks_exact(4).flat_map(|pixel| [pixel[0], pixel[1], pixel[2]]).collect();
    let written = encoder.write_header().and_then(|mut out| out.write_image_data(&rgb).and_then(|()| out.finish()));
    written.map(|()| bytes).map_err(|error| error.to_string())
}
