//! Hover, selection and zoom. The state names nodes by path; their ids in the shown tree are kept beside it.

use super::Session;
use crate::model::{NodeId, NodePath};

use crate::views::Target;

impl Session {
    pub fn zoom(&self) -> NodeId {
        self.zoom
    }

    /// `None` also if the selected path does not occur in the runs on show.
    pub fn selection(&self) -> Option<NodeId> {
        self.selection
    }

    pub fn hover(&self) -> Option<&Target> {
        self.hover.as_ref()
    }

    pub fn hovered_node(&self) -> Option<NodeId> {
        self.hover.as_ref()?.node()
    }

    pub(in crate::app) fn framings(&self) -> u64 {
        self.framings
    }

    /// Holds for the next frame only.
    pub(in crate::app) fn point_at(&mut self, target: Target) {
        self.next_hover = Some(target);
    }

    pub(super) fn resolve(&mut self) {
        if let Some(shown) = &self.shown {
            self.zoom = shown.picture.zoom_root(&self.state.zoom);
            self.selection = self.state.selection.as_ref().and_then(|path| shown.picture.tree().find(path));
        }
    }

    /// Zooms out as far as it takes to show the node, unless it is one of the zoom root's callers.
    pub(in crate::app) fn select(&mut self, node: NodeId) {
        let Some(shown) = self.shown() else { return };
        let tree = shown.picture.tree();
        (self.selection, self.state.selection) = (Some(node), Some(tree.path(node)));
        if !tree.contains(self.zoom, node) && !tree.contains(node, self.zoom) {
            self.zoom_to(tree.ancestry(node).find(|&caller| tree.contains(caller, self.zoom)).unwrap_or(NodeId::ROOT));
        }
    }

    pub(in crate::app) fn deselect(&mut self) {
        (self.selection, self.state.selection) = (None, None);
    }

    pub(in crate::app) fn zoom_to(&mut self, node: NodeId) {
        let Some(shown) = self.shown() else { return };
        let tree = shown.picture.tree();
        self.zoom = node.max(tree.top());
        self.state.zoom = if self.zoom == tree.top() { NodePath::default() } else { tree.path(node) };
        self.framings += 1;
    }

    pub(in crate::app) fn zoom_in(&mut self) {
        if let Some(node) = self.selection {
            self.zoom_to(node);
        }
    }

    pub(in crate::app) fn zoom_out(&mut self) {
        let parent = self.picture().and_then(|picture| picture.tree().parent(self.zoom));
        self.zoom_to(parent.unwrap_or(NodeId::ROOT));
    }

    /// One thing at a time: the error, the search, the finding, the selection, the zoom.
    pub(in crate::app) fn clear(&mut self) {
        if self.banner.is_some() {
            self.banner = None;
        } else if !self.state.search.is_empty() {
            self.state.search.clear();
        } else if self.state.findings.chosen.is_some() {
            self.state.findings.chosen = None;
        } else if self.state.selection.is_some() {
            self.deselect();
        } else {
            self.zoom_to(NodeId::ROOT);
        }
    }

    pub(in crate::app) fn select_next_match(&mut self) {
        let Some(matches) = self.picture().and_then(|picture| picture.matches.clone()) else { return };
        let next = matches.costliest.iter().position(|&node| Some(node) == self.selection).map_or(0, |at| at + 1);
        if let Some(&node) = matches.costliest.get(next).or(matches.costliest.first()) {
            self.select(node);
        }
    }

    pub(in crate::app) fn select_hot_path(&mut self) {
        let start = self.selection.unwrap_or(self.zoom);
        if let Some(end) = self.picture().and_then(|picture| picture.hot_path(start).pop()) {
            self.select(end);
        }
    }

    /// From the outermost frame down to the selection.
    pub(in crate::app) fn selected_names(&self) -> Vec<String> {
        let (Some(picture), Some(node)) = (self.picture(), self.selection) else { return Vec::new() };
        picture.tree().stack(node).into_iter().map(|node| picture.tree().label(node).into()).collect()
    }
}
