//! Sorts a trace's nodes into a few slots by their colour, so that any stretch of time can be summed up by colour.

use ecolor::Color32;
use hashbrown::HashMap;

use crate::model::NodeId;
use crate::query::timeline::Traced;
use crate::query::{Picture, function_of};
use crate::views::{Labels, Stage, Theme, mix};

/// The slots of calls. Those that follow are for time that is counted in another way.
const COLOURS: usize = 13;
pub const WAITING: usize = COLOURS;
/// In a call that is not lit.
pub const DIM_WAITING: usize = COLOURS + 1;
/// Time on the critical path is in one of the other slots too.
pub const CRITICAL: usize = COLOURS + 2;
pub const SLOTS: usize = COLOURS + 3;
/// For what is not drawn.
pub const BLANK: u8 = u8::MAX;

/// How a node of the trace looks.
#[derive(Clone, Copy)]
pub struct Look {
    /// The node of the tree on show that gives its name and colour.
    pub node: NodeId,
    pub is_lit: bool,
}

pub struct Palette {
    /// By node of the trace. `None` if a filter took it out.
    pub looks: Vec<Option<Look>>,
    pub sorting: Sorting,
    /// By slot, its costliest node's.
    pub models: Vec<Look>,
}

/// All that a digest depends on.
#[derive(Clone, PartialEq)]
pub struct Sorting {
    /// By node of the trace.
    pub slots: Vec<u8>,
    /// The slots that are lit come first.
    pub lit_slots: usize,
    pub marks_waits: bool,
}

impl Look {
    pub fn fill(self, stage: &Stage<'_>) -> Color32 {
        // Time outside any call has a kind, but no cost of its own.
        let is_bare = self.node == NodeId::ROOT && stage.picture.shading.categories().is_empty();
        dimmed_unless(self.is_lit, if is_bare { stage.theme.neutral } else { stage.fill(self.node) }, stage.theme)
    }
}

pub fn dimmed_unless(is_lit: bool, colour: Color32, theme: &Theme) -> Color32 {
    if is_lit { colour } else { mix(colour, theme.canvas, 0.7) }
}

impl Palette {
    /// The calls under `lit` keep their colours, and all others fade.
    pub fn new(traced: &Traced, picture: &Picture, lit: NodeId, marks_waits: bool) -> Self {
        let (tree, labels) = (picture.tree(), &Labels::new(picture.measure.tree()));
        let look = |place: NodeId| {
            let innermost = || tree.ancestry(place).find(|&node| tree.depth(node) <= 1).unwrap_or(place);
            let node = if tree.is_inverted() { innermost() } else { function_of(tree, place) };
            Look { node, is_lit: lit == tree.top() || tree.contains(lit, place) }
        };
        let looks: Vec<Option<Look>> = traced.places.iter().map(|place| place.map(look)).collect();

        // Nodes that are alike in one theme are alike in all.
        let stage = Stage { picture, labels, theme: &Theme::LIGHT, zoom: lit, pixel: 1.0, is_figure: false };
        let (times, mut kinds) = (traced.run.own(traced.run.main_metric()), HashMap::new());
        for (look, &time) in looks.iter().zip(times.iter()).filter_map(|(look, time)| Some(((*look)?, time))) {
            let (sum, model) = kinds.entry((look.is_lit, look.fill(&stage))).or_insert((0.0, look));
            (*sum, *model) = (*sum + time, if time > *sum { look } else { *model });
        }
        let mut kinds: Vec<(f64, Look)> = kinds.into_values().collect();
        kinds.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.node.cmp(&b.1.node)));
        let (mut models, dim): (Vec<Look>, Vec<Look>) = kinds.iter().map(|kind| kind.1).partition(|look| look.is_lit);
        models.truncate(COLOURS - dim.len().min(4));
        let lit_slots = models.len();
        models.extend(dim.into_iter().take(COLOURS - lit_slots));
        // An order that no cost decides stays the same for every stretch of time.
        let is_communication = |look: &Look| tree.class(look.node) != crate::model::Class::Computation;
        models.sort_by_key(|look| (!look.is_lit, is_communication(look), look.fill(&stage).to_array()));

        let fills: Vec<Color32> = models.iter().map(|model| model.fill(&stage)).collect();
        let nearest = |look: Look| {
            let own = look.fill(&stage).to_array();
            let distance = |slot: &usize| -> u32 {
                fills[*slot].to_array().iter().zip(own).map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum()
            };
            if look.is_lit { 0..lit_slots } else { lit_slots..fills.len() }.min_by_key(distance)
        };
        let slots = looks.iter().map(|look| look.and_then(nearest).map_or(BLANK, |slot| slot as u8)).collect();
        Self { looks, sorting: Sorting { slots, lit_slots, marks_waits }, models }
    }

    pub fn has_dim_calls(&self) -> bool {
        self.sorting.lit_slots < self.models.len()
    }

    pub fn fills(&self, stage: &Stage<'_>) -> [Color32; SLOTS] {
        std::array::from_fn(|slot| match self.models.get(slot) {
            Some(model) => model.fill(stage),
            None => dimmed_unless(slot != DIM_WAITING, stage.theme.waiting[0], stage.theme),
        })
    }
}
