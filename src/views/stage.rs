//! What all layouts share: the picture, and the way from a node to its colour.

use std::ops::Range;

use ecolor::Color32;

use super::{Labels, Target, Theme, mix};
use crate::model::NodeId;
use crate::query::{Picture, Shading, class_hue};
use crate::text::{counted, percent};

/// Ratios of maximum to mean at even steps along the colour ramp. Most real imbalance lies near its start.
pub const IMBALANCE_STEPS: [f64; 5] = [1.0, 1.1, 1.3, 2.0, 4.0];

/// A figure is scaled so that this comes out as the type size that was asked for.
pub const LEAST_TYPE: f32 = 10.5;

#[derive(Clone, Copy)]
pub struct Stage<'a> {
    pub picture: &'a Picture,
    pub labels: &'a Labels,
    pub theme: &'a Theme,
    pub zoom: NodeId,
    /// The size of a device pixel, in points.
    pub pixel: f32,
    /// A page has no controls, cannot be panned, and has no type under [`LEAST_TYPE`].
    pub is_figure: bool,
}

impl Stage<'_> {
    /// For type that is smaller on screen than a figure allows.
    pub fn type_size(&self, size: f32) -> f32 {
        if self.is_figure { size.max(LEAST_TYPE) } else { size }
    }

    /// For a number beside a name. On paper it must not fade much.
    pub fn faint_ink(&self, ink: Color32, fill: Color32) -> Color32 {
        mix(ink, fill, if self.is_figure { 0.14 } else { 0.28 })
    }

    /// The colour that stands for the node, whatever is being searched for.
    pub fn colour(&self, node: NodeId) -> Color32 {
        let (picture, theme) = (self.picture, self.theme);
        match &*picture.shading {
            Shading::Modules { of_frame, categories } => {
                theme.hue(categories[usize::from(of_frame[picture.tree().frame_id(node).index()])].hue)
            }
            Shading::Classes { of_node, .. } => theme.hue(Some(class_hue(of_node[node.index()]))),
            Shading::SelfCost { highest } => theme.heat(cost_level(picture.sizes.column.own(node), *highest)),
            Shading::Imbalance => theme.heat(imbalance_level(picture.measure.total_range(node).imbalance())),
            Shading::Span { lowest, highest } => {
                theme.heat((picture.measure.total(node) - lowest) / (highest - lowest).max(f64::MIN_POSITIVE))
            }
            Shading::Change(change) if change.is_noise(node, change.look.is_self) => theme.change(0.0),
            Shading::Change(change) => {
                let value = change.shown(node);
                theme.change(value.signum() * cost_level(value.abs(), change.highest))
            }
            Shading::Rest([chosen, rest]) => theme.change(ratio_level(chosen.total(node) / rest.total(node))),
            Shading::Loss(Ok(losses)) => theme.heat(cost_level(losses.total(node), losses.highest)),
            Shading::Index(_, Ok((values, highest))) => theme.heat(cost_level(values[node.index()], *highest)),
            Shading::Loss(Err(_)) | Shading::Index(_, Err(_)) => theme.neutral,
            Shading::Value { highest } => theme.heat(cost_level(picture.measure.total(node), *highest)),
        }
    }

    pub fn fill(&self, node: NodeId) -> Color32 {
        self.with_search(node, self.colour(node))
    }

    /// During a search, matches stand out and all else fades.
    pub fn with_search(&self, node: NodeId, colour: Color32) -> Color32 {
        let is_found = self.picture.matches.as_ref().is_some_and(|matches| matches.contains(node));
        if is_found { self.theme.found } else { self.unmatched(colour) }
    }

    pub fn unmatched(&self, colour: Color32) -> Color32 {
        let has_matches = self.picture.matches.as_ref().is_some_and(|matches| matches.contexts > 0);
        if has_matches { mix(colour, self.theme.canvas, 0.68) } else { colour }
    }

    /// A crowd that hides matches shows it, the more strongly the more of its cost they are.
    pub fn crowd_fill(&self, places: Range<usize>, extent: f64) -> Color32 {
        let theme = self.theme;
        match self.picture.matches.as_ref().filter(|matches| matches.contexts > 0) {
            None => theme.crowd,
            Some(matches) => match (matches.cost_among(places) / extent) as f32 {
                share if share > 1e-6 => mix(theme.canvas, theme.found, 0.3 + 0.7 * share.min(1.0).sqrt()),
                _ => mix(theme.crowd, theme.canvas, 0.68),
            },
        }
    }

    /// The parts of a node's width that came and that went within it, each with its colour. There are none unless both
    /// are enough to see, for otherwise its own colour tells.
    pub fn turnover(&self, node: NodeId) -> Option<[(Range<f64>, Color32); 2]> {
        let change = self.picture.change.as_ref()?;
        let [gains, losses] = change.gains_and_losses(node).map(|value| value / change.envelope.total(node));
        (gains.min(losses) > 0.01)
            .then(|| [(0.0..gains, self.theme.change(0.95)), (gains..gains + losses, self.theme.change(-0.95))])
    }

    /// The node's number, if `room` holds it beside the shortest form of its name.
    pub fn caption_beside(&self, node: NodeId, size: f32, room: f32) -> Option<String> {
        let spare = room - self.labels.least_width(node, size);
        (spare > 2.0 * size).then(|| self.picture.caption(node)).filter(|value| super::text_width(value, size) <= spare)
    }

    pub fn shows_skylines(&self) -> bool {
        matches!(*self.picture.shading, Shading::Imbalance) && self.skyline(NodeId::ROOT).is_some()
    }

    pub fn skyline(&self, node: NodeId) -> Option<&[f32]> {
        self.picture.measure.spread.as_ref()?.skyline(node)
    }

    pub fn snap(&self, coordinate: f32) -> f32 {
        (coordinate / self.pixel).round() * self.pixel
    }

    /// A name and a line of numbers, for a tooltip.
    pub fn describe(&self, target: &Target) -> (String, String) {
        let (picture, tree) = (self.picture, self.picture.tree());
        match target {
            Target::Node(node) => (tree.label(*node).into(), picture.describe(*node)),
            Target::Subject(subject) => (subject.title.clone(), subject.numbers.clone()),
            Target::Badge(badge) => (badge.title.clone(), badge.details.clone()),
            Target::Crowd { parent, places } => {
                let (arrangement, sizes) = (&picture.arrangement, &picture.sizes);
                let crowd = &arrangement.all_children()[places.clone()];
                let cost = arrangement.end(crowd[crowd.len() - 1]) - arrangement.start(crowd[0]);
                let numbers = match &picture.change {
                    Some(change) => {
                        let sum = |side: usize| {
                            sizes.format(crowd.iter().map(|&node| change.values(node, false)[side]).sum())
                        };
                        format!("together {} → {}", sum(0), sum(1))
                    }
                    None => format!(
                        "together {} ({} {})",
                        sizes.format(cost),
                        percent(sizes.column.share(cost)),
                        sizes.of_what()
                    ),
                };
                (format!("{} of {}", counted(crowd.len(), "small callee"), tree.label(*parent)), numbers)
            }
            Target::Callees { node, count: 0 } => (tree.label(*node).into(), "click to hide its callees".into()),
            Target::Callees { node, .. } => (tree.label(*node).into(), "click to show more of its callees".into()),
            Target::Skipped { last, count } => {
                (format!("{} in between", counted(*count, "call")), format!("click to show {}", tree.label(*last)))
            }
        }
    }
}

/// The square root keeps the many small costs apart from none.
pub fn cost_level(value: f64, highest: f64) -> f64 {
    if value <= 0.0 { 0.0 } else { (value / highest).sqrt() }
}

/// From -1 at half or less, through 0 at the same, to 1 at twice or more.
pub fn ratio_level(ratio: f64) -> f64 {
    let doublings = if ratio < 0.0 { -1.0 } else { ratio.log2().clamp(-1.0, 1.0) };
    doublings.signum() * doublings.abs().sqrt()
}

pub fn imbalance_level(ratio: f64) -> f64 {
    let step = IMBALANCE_STEPS.partition_point(|&step| step <= ratio).clamp(1, IMBALANCE_STEPS.len() - 1);
    let (low, high) = (IMBALANCE_STEPS[step - 1], IMBALANCE_STEPS[step]);
    (step as f64 - 1.0 + (ratio - low) / (high - low)) / (IMBALANCE_STEPS.len() - 1) as f64
}

/// The most that it is worth stretching a skyline to.
pub fn skyline_width(skyline: &[f32]) -> f32 {
    (skyline.len() as f32 * 7.0).min(144.0)
}

/// A skyline as bars at least two points wide in `room`: each one's stretch of the width and its height, all from 0
/// to 1.
pub fn skyline_bars(skyline: &[f32], room: f32) -> impl Iterator<Item = (Range<f32>, f32)> {
    let highest = skyline.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    let bars = skyline.len().min((room / 2.0) as usize).max(1);
    let gap = if room / bars as f32 >= 4.0 { 1.0 / room } else { 0.0 };
    (0..bars).map(move |bar| {
        let bins = &skyline[bar * skyline.len() / bars..(bar + 1) * skyline.len() / bars];
        let height = bins.iter().copied().fold(0.0, f32::max) / highest;
        (bar as f32 / bars as f32..(bar + 1) as f32 / bars as f32 - gap, height)
    })
}
