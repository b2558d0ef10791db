//! Pure layouts: a picture, a viewport and a theme go in; shapes and hit regions come out.
//!
//! The work of each layout is bounded by the pixels on screen, not by the size of the profile.

mod axes;
mod camera;
pub mod figure;
pub mod findings;
pub mod flame;
mod flow;
mod font;
pub mod highlight;
mod labels;
pub mod legend;
mod matrix;
mod occupancy;
mod outline;
pub mod pair;
pub mod polymetric;
mod prose;
mod ranks;
pub mod ring;
mod scaling;
mod scene;
mod shorten;
mod slices;
mod stage;
mod study;
pub mod table;
mod theme;
pub mod timeline;
pub mod treemap;

pub use axes::round_marks;
pub use camera::Camera;
pub use font::{INTER, INTER_BOLD, cut_in_middle, cut_to_fit, has_glyph, text_width};
pub use labels::Labels;
pub use outline::{Outline, Ribbon, Sector};
pub use scene::{Badging, Hit, Label, Line, Mark, Placement, Scene, Target};
pub use shorten::{shortened, shorter_forms};
pub use stage::{LEAST_TYPE, Stage, skyline_bars, skyline_width};
pub use study::{Question, Study};
pub use theme::{Texture, Theme, mix};

pub use crate::query::View;
