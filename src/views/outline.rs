//! The geometry of boxes, sectors and ribbons.

use std::f32::consts::TAU;

use emath::{Pos2, Rect, Vec2, pos2, vec2};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outline {
    Box(Rect),
    /// A box with round ends.
    Pill(Rect),
    Sector(Sector),
    Ribbon(Ribbon),
}

/// A band that runs level at both ends. `start` and `end` are on its upper edge.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ribbon {
    pub start: Pos2,
    pub end: Pos2,
    pub height: f32,
}

impl Ribbon {
    fn upper(&self, share: f32) -> Pos2 {
        pos2(
            emath::lerp(self.start.x..=self.end.x, share),
            emath::lerp(self.start.y..=self.end.y, share * share * (3.0 - 2.0 * share)),
        )
    }

    pub fn upper_edge(&self) -> impl DoubleEndedIterator<Item = Pos2> {
        (0..=32u8).map(|step| self.upper(f32::from(step) / 32.0))
    }
}

/// Angles are in radians, clockwise from the top.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sector {
    pub centre: Pos2,
    pub inner: f32,
    pub outer: f32,
    pub start: f32,
    pub end: f32,
}

impl Sector {
    pub fn point(&self, radius: f32, angle: f32) -> Pos2 {
        self.centre + radius * vec2(angle.sin(), -angle.cos())
    }

    pub fn is_full_circle(&self) -> bool {
        self.end - self.start >= TAU - 1e-4
    }

    /// How many straight pieces make its arcs look round.
    pub fn pieces(&self) -> usize {
        ((self.end - self.start) * self.outer.sqrt() * 1.1).ceil().max(1.0) as usize
    }

    pub fn arc(&self, radius: f32) -> impl DoubleEndedIterator<Item = Pos2> {
        let pieces = self.pieces();
        (0..=pieces)
            .map(move |step| self.point(radius, emath::lerp(self.start..=self.end, step as f32 / pieces as f32)))
    }
}

impl Outline {
    pub fn contains(&self, point: Pos2) -> bool {
        match self {
            Self::Box(rect) | Self::Pill(rect) => rect.contains(point),
            Self::Ribbon(ribbon) => {
                let share = emath::inverse_lerp(ribbon.start.x..=ribbon.end.x, point.x)
                    .filter(|share| (0.0..=1.0).contains(share));
                share.is_some_and(|share| (0.0..=ribbon.height).contains(&(point.y - ribbon.upper(share).y)))
            }
            Self::Sector(sector) => {
                let offset = point - sector.centre;
                let angle = offset.x.atan2(-offset.y).rem_euclid(TAU);
                (sector.inner..=sector.outer).contains(&offset.length()) && (sector.start..=sector.end).contains(&angle)
            }
        }
    }

    /// A point well inside.
    pub fn middle(&self) -> Pos2 {
        match self {
            Self::Box(rect) | Self::Pill(rect) => rect.center(),
            Self::Ribbon(ribbon) => ribbon.upper(0.5) + vec2(0.0, ribbon.height / 2.0),
            Self::Sector(sector) if sector.inner == 0.0 => sector.centre,
            Self::Sector(sector) => {
                sector.point((sector.inner + sector.outer) / 2.0, (sector.start + sector.end) / 2.0)
            }
        }
    }

    /// Closed paths along its border.
    pub fn border(&self) -> Vec<Vec<Pos2>> {
        match self {
            Self::Box(rect) | Self::Pill(rect) => {
                vec![vec![rect.left_top(), rect.right_top(), rect.right_bottom(), rect.left_bottom()]]
            }
            Self::Ribbon(ribbon) => vec![
                ribbon
                    .upper_edge()
                    .chain(ribbon.upper_edge().rev().map(|point| point + vec2(0.0, ribbon.height)))
                    .collect(),
            ],
            Self::Sector(sector) if sector.is_full_circle() => {
                let radii = [sector.outer, sector.inner].into_iter().filter(|&radius| radius > 0.0);
                radii.map(|radius| sector.arc(radius).skip(1).collect()).collect()
            }
            Self::Sector(sector) => vec![sector.arc(sector.outer).chain(sector.arc(sector.inner).rev()).collect()],
        }
    }

    pub(super) fn translate(&mut self, offset: Vec2) {
        match self {
            Self::Box(rect) | Self::Pill(rect) => *rect = rect.translate(offset),
            Self::Sector(sector) => sector.centre += offset,
            Self::Ribbon(ribbon) => (ribbon.start, ribbon.end) = (ribbon.start + offset, ribbon.end + offset),
        }
    }
}
