//! Views of the ranks. All that stands for ranks can be brushed to choose them.

mod chart;
mod clusters;
mod heat_map;

pub use chart::layout as chart;
pub use clusters::{ROW as CLUSTER_ROW, layout as clusters};
pub use heat_map::layout as heat_map;

use ecolor::Color32;

use super::{Stage, mix};

/// Ranks that are not chosen stay in sight, but faintly.
pub(super) fn faded_unless(is_chosen: bool, colour: Color32, stage: &Stage<'_>) -> Color32 {
    if is_chosen { colour } else { mix(colour, stage.theme.canvas, 0.72) }
}
