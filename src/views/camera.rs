//! Magnifies and moves a view that fits its viewport at rest.

use emath::{Pos2, Vec2};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    pub scale: f32,
    pub offset: Vec2,
}

impl Default for Camera {
    fn default() -> Self {
        Self { scale: 1.0, offset: Vec2::ZERO }
    }
}

impl Camera {
    pub fn screen_from_world(&self, point: Pos2) -> Pos2 {
        point * self.scale + self.offset
    }

    /// Keeps what is under `fixed` in place.
    pub fn zoom_about(&mut self, fixed: Pos2, factor: f32, limits: std::ops::RangeInclusive<f32>) {
        let scale = (self.scale * factor).clamp(*limits.start(), *limits.end());
        self.offset = fixed.to_vec2() - (fixed.to_vec2() - self.offset) * (scale / self.scale);
        self.scale = scale;
    }

    /// Centres content that is smaller than the viewport, and keeps larger content covering it.
    pub fn confine(&mut self, content: Vec2, viewport: Vec2) {
        for axis in 0..2 {
            let spare = viewport[axis] - content[axis] * self.scale;
            self.offset[axis] = if spare >= 0.0 { spare / 2.0 } else { self.offset[axis].clamp(spare, 0.0) };
        }
    }
}
