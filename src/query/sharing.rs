//! Gives pictures of different data the same colours, so that one legend serves them all.

use std::mem::discriminant;
use std::sync::Arc;

use super::shading::MAX_MODULES;
use super::{Category, Picture, Shading};
use crate::model::FrameKind;

/// Among those that are coloured alike, by the same metric.
pub fn share_colours(mut pictures: Vec<&mut Picture>) {
    while let Some(first) = pictures.first().map(|first| Picture::clone(first)) {
        let is_alike = |picture: &&mut Picture| {
            let is_of_kinds = !first.shading.categories().is_empty();
            discriminant(&*picture.shading) == discriminant(&*first.shading)
                && (is_of_kinds || (factor(picture, &first).is_some() && picture.is_of_same_numbers(&first)))
        };
        let (mut alike, others): (Vec<_>, Vec<_>) = pictures.into_iter().partition(is_alike);
        if alike.iter().any(|picture| picture.measure.choice != first.measure.choice) {
            share(&mut alike, &first);
        }
        pictures = others;
    }
}

impl Picture {
    /// The same metric and reduction, though perhaps of other runs or in another unit.
    pub fn is_of_same_numbers(&self, other: &Self) -> bool {
        let [one, two] = [self, other].map(|picture| &picture.measure.choice);
        let is_same_name = self.measure.series.metric.name == other.measure.series.metric.name;
        (is_same_name || (one.metric.is_none() && two.metric.is_none())) && one.reduction == two.reduction
    }
}

fn factor(from: &Picture, to: &Picture) -> Option<f64> {
    from.measure.series.metric.unit.factor_to(&to.measure.series.metric.unit)
}

fn share(pictures: &mut [&mut Picture], first: &Picture) {
    let ends = |picture: &Picture| match *picture.shading {
        Shading::SelfCost { highest } | Shading::Value { highest } => [0.0, highest],
        Shading::Span { lowest, highest } => [lowest, highest],
        _ => [f64::NAN; 2],
    };
    let all = pictures.iter().map(|picture| ends(picture).map(|end| end * factor(picture, first).unwrap_or(1.0)));
    let span = all.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or_default();
    let categories = joined(pictures);
    for picture in pictures {
        let [lowest, highest] = span.map(|end| end * factor(first, picture).unwrap_or(1.0));
        picture.shading = Arc::new(match &*picture.shading {
            Shading::SelfCost { .. } => Shading::SelfCost { highest },
            Shading::Value { .. } => Shading::Value { highest },
            Shading::Span { .. } => Shading::Span { lowest, highest },
            Shading::Classes { of_node, .. } => {
                Shading::Classes { of_node: of_node.clone(), categories: categories.clone() }
            }
            Shading::Modules { .. } => modules(picture, &categories),
            _ => continue,
        });
    }
}

/// Those with a colour, costliest first.
fn joined(pictures: &[&mut Picture]) -> Vec<Category> {
    let mut all: Vec<Category> = Vec::new();
    for category in pictures.iter().flat_map(|picture| picture.shading.categories()).filter(|it| it.hue.is_some()) {
        match all.iter_mut().find(|known| known.label == category.label) {
            Some(known) => known.share += category.share,
            None => all.push(category.clone()),
        }
    }
    all.sort_by(|a, b| b.share.total_cmp(&a.share));
    all.into_iter().map(|category| Category { share: f64::NAN, ..category }).collect()
}

fn modules(picture: &Picture, ranked: &[Category]) -> Shading {
    let coloured = ranked.iter().zip(0..MAX_MODULES).map(|(it, hue)| Category { hue: Some(hue), ..it.clone() });
    let (mut categories, frames): (Vec<Category>, _) = (coloured.collect(), picture.tree().frames());
    let place = |id| {
        let is_its = |it: &Category| frames.kind(id) != FrameKind::Program && it.label == frames.origin(id);
        categories.iter().position(is_its).unwrap_or(categories.len()) as u8
    };
    let of_frame = frames.ids().map(place).collect();
    categories.push(Category { label: "other".into(), share: f64::NAN, hue: None });
    Shading::Modules { of_frame, categories }
}
