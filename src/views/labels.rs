//! Fits frames' names into the room that a view has for them.

use std::sync::{Arc, OnceLock};

use super::font::{cut_in_middle, text_width};
use super::shorten::shorter_forms;
use crate::model::{NodeId, Tree};
use crate::text::{clipped, printable};

/// No screen is wide enough for more.
const MAX_CHARACTERS: usize = 4000;

/// A name, and its width at type size 1.
type Form = (String, f32);

/// Shortens each frame's name once, when it is first drawn.
pub struct Labels {
    tree: Arc<Tree>,
    forms: Vec<OnceLock<Box<[Form]>>>,
}

impl Labels {
    pub fn new(tree: &Arc<Tree>) -> Self {
        Self { tree: tree.clone(), forms: vec![OnceLock::new(); tree.frames().count()] }
    }

    pub fn is_for(&self, tree: &Arc<Tree>) -> bool {
        Arc::ptr_eq(&self.tree, tree)
    }

    fn forms(&self, node: NodeId) -> &[Form] {
        self.forms[self.tree.frame_id(node).index()].get_or_init(|| {
            let measured = |form: String| (text_width(&form, 1.0), form);
            let name = printable(&clipped(self.tree.label(node), MAX_CHARACTERS)).into_owned();
            // The user's own words have no arguments or scopes to lose.
            let is_renamed = self.tree.frames().is_renamed(self.tree.frame_id(node));
            let forms = if is_renamed { vec![name] } else { shorter_forms(&name) };
            forms.into_iter().map(measured).map(|(width, form)| (form, width)).collect()
        })
    }

    /// The longest form that fits, and its width. `None` if there is no room for a useful label.
    pub fn fit(&self, node: NodeId, size: f32, room: f32) -> Option<(String, f32)> {
        if room < size {
            return None;
        }
        let forms = self.forms(node);
        if let Some((form, width)) = forms.iter().find(|(_, width)| width * size <= room) {
            return Some((form.clone(), width * size));
        }
        let cut = cut_in_middle(&forms.last()?.0, size, room)?;
        let width = text_width(&cut, size);
        Some((cut, width))
    }

    /// For a node that stands apart from its callers, where a loop or a line alone would say little.
    pub fn fit_with_function(&self, node: NodeId, size: f32, room: f32) -> Option<(String, f32)> {
        let function = crate::query::function_of(&self.tree, node);
        let (part, width) = self.forms(node).last().filter(|_| function != node).cloned().unwrap_or_default();
        let gap = text_width(" › ", size);
        match self.fit(function, size, room - gap - width * size).filter(|_| !part.is_empty()) {
            Some((name, own)) => Some((format!("{name} › {part}"), own + gap + width * size)),
            None => self.fit(node, size, room),
        }
    }

    /// The width of the shortest form.
    pub fn least_width(&self, node: NodeId, size: f32) -> f32 {
        self.forms(node).last().map_or(0.0, |(_, width)| width * size)
    }
}
