//! Colours by role, for screen and paper. Ramps rise steadily in contrast, so that they survive colour blindness and
//! grey print.

use ecolor::Color32;

#[derive(Debug, PartialEq)]
pub struct Theme {
    pub is_dark: bool,
    /// Then a colour's tint stands for a [`Texture`].
    is_grey: bool,
    /// Behind the views.
    pub canvas: Color32,
    /// Behind bars and side panels.
    pub panel: Color32,
    /// Buttons and fields.
    pub control: Color32,
    pub border: Color32,
    pub text: Color32,
    pub weak_text: Color32,
    pub accent: Color32,
    pub warning: Color32,
    pub error: Color32,
    /// A node that its colouring has nothing to say about.
    pub neutral: Color32,
    /// Siblings too narrow to draw one by one.
    pub crowd: Color32,
    pub found: Color32,
    /// In a timeline: its fill, and the line along its foot.
    pub waiting: [Color32; 2],
    hues: [Color32; 11],
    heat: [Color32; 5],
    change: [Color32; 5],
}

/// Tells greys of the same tone apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Texture {
    Falling,
    Dotted,
    Rising,
}

const fn rgb(code: u32) -> Color32 {
    Color32::from_rgb((code >> 16) as u8, (code >> 8) as u8, code as u8)
}

impl Theme {
    pub const LIGHT: Self = Self {
        is_dark: false,
        is_grey: false,
        canvas: rgb(0xffffff),
        panel: rgb(0xf5f6f8),
        control: rgb(0xe7e9ee),
        border: rgb(0xd9dce3),
        text: rgb(0x1b1f27),
        weak_text: rgb(0x646c7b),
        accent: rgb(0x2563d9),
        warning: rgb(0x9a5b00),
        error: rgb(0xc02b35),
        neutral: rgb(0xd6dae1),
        crowd: rgb(0xb4bbc7),
        found: rgb(0xb32bb5),
        waiting: [rgb(0xf5d3d5), rgb(0xc02b35)],
        hues: [
            rgb(0x8ab8ec),
            rgb(0xf6a26b),
            rgb(0x62c6a9),
            rgb(0xf1dc85),
            rgb(0xb9a0e6),
            rgb(0xf6b7cb),
            rgb(0xb3e4f2),
            rgb(0xb0bd55),
            rgb(0xe8705f),
            rgb(0xa8405c),
            rgb(0xe3c5a8),
        ],
        heat: [rgb(0xefedea), rgb(0xfde2a0), rgb(0xf7a356), rgb(0xd94f3a), rgb(0x861545)],
        change: [rgb(0x1f5fa8), rgb(0x8dbde4), rgb(0xeeeeec), rgb(0xf5a978), rgb(0xb5322a)],
    };

    pub const DARK: Self = Self {
        is_dark: true,
        is_grey: false,
        canvas: rgb(0x14161b),
        panel: rgb(0x1b1e25),
        control: rgb(0x2a2f39),
        border: rgb(0x2e333e),
        text: rgb(0xe4e7ec),
        weak_text: rgb(0x929aa9),
        accent: rgb(0x6aa5ff),
        warning: rgb(0xf0b452),
        error: rgb(0xff7b82),
        neutral: rgb(0x414856),
        crowd: rgb(0x596273),
        found: rgb(0xf08cf0),
        waiting: [rgb(0x5a3037), rgb(0xf06c74)],
        hues: [
            rgb(0x6c9fdb),
            rgb(0xe8915a),
            rgb(0x48b394),
            rgb(0xe0c96e),
            rgb(0xa388d8),
            rgb(0xe7a0b8),
            rgb(0x9bd3e4),
            rgb(0x9cab45),
            rgb(0xdb6557),
            rgb(0xa8455f),
            rgb(0xd1b292),
        ],
        heat: [rgb(0x343e4f), rgb(0x63458a), rgb(0xb4487a), rgb(0xf0804f), rgb(0xfbdc72)],
        change: [rgb(0x7cbcf7), rgb(0x35679e), rgb(0x30353f), rgb(0xa85238), rgb(0xfca56b)],
    };

    /// Ink loses contrast on paper, and so text is darker than on screen.
    pub const PRINT: Self = Self {
        text: rgb(0x000000),
        weak_text: rgb(0x484e59),
        border: rgb(0xd0d3da),
        neutral: rgb(0xdcdfe5),
        ..Self::LIGHT
    };

    /// A tint survives mixing with other greys, so layouts need know nothing of textures.
    pub const GREY: Self = Self {
        is_grey: true,
        panel: rgb(0xf4f4f4),
        control: rgb(0xe6e6e6),
        border: rgb(0xd2d2d2),
        weak_text: rgb(0x4a4a4a),
        accent: rgb(0x505050),
        warning: rgb(0x000000),
        error: rgb(0x000000),
        neutral: rgb(0xececec),
        crowd: rgb(0xb8b8b8),
        found: rgb(0x202020),
        waiting: [rgb(0xfffafa); 2],
        hues: [
            rgb(0xd2d2d2),
            rgb(0xa0a0a0),
            rgb(0xe0e0f8),
            rgb(0xe0f8e0),
            rgb(0xd0b8b8),
            rgb(0x606078),
            rgb(0xb0c8b0),
            rgb(0xf8e8e8),
            rgb(0x606060),
            rgb(0x303030),
            rgb(0xb0b0c8),
        ],
        heat: [rgb(0xf0f0f0), rgb(0xd0d0d0), rgb(0xa4a4a4), rgb(0x686868), rgb(0x282828)],
        change: [rgb(0xa8a8e0), rgb(0xe0e0ff), rgb(0xf4f4f4), rgb(0xa8a8a8), rgb(0x303030)],
        ..Self::PRINT
    };

    /// What goes on the page for a colour of this theme.
    pub fn printed(&self, colour: Color32) -> (Color32, Option<Texture>) {
        if !self.is_grey {
            return (colour, None);
        }
        let tone = colour.r().min(colour.g()).min(colour.b());
        let tints = [(colour.r(), Texture::Falling), (colour.g(), Texture::Dotted), (colour.b(), Texture::Rising)];
        let texture = tints.into_iter().max().filter(|(level, _)| level - tone >= 4);
        (Color32::from_gray(tone), texture.map(|(_, texture)| texture))
    }

    /// `None` is the neutral colour.
    pub fn hue(&self, hue: Option<usize>) -> Color32 {
        hue.map_or(self.neutral, |hue| self.hues[hue % self.hues.len()])
    }

    /// `level` runs from 0 to 1. NaN, "not measured", is fainter than any level.
    pub fn heat(&self, level: f64) -> Color32 {
        self.along(&self.heat, level)
    }

    /// Blue for less and red for more. `level` runs from -1 to 1.
    pub fn change(&self, level: f64) -> Color32 {
        self.along(&self.change, (level + 1.0) / 2.0)
    }

    fn along(&self, ramp: &[Color32; 5], level: f64) -> Color32 {
        if level.is_nan() {
            return mix(self.neutral, self.canvas, 0.6);
        }
        let position = level.clamp(0.0, 1.0) as f32 * (ramp.len() - 1) as f32;
        let step = (position as usize).min(ramp.len() - 2);
        mix(ramp[step], ramp[step + 1], position - step as f32)
    }

    /// For text on `fill`.
    pub fn ink_on(&self, fill: Color32) -> Color32 {
        let linear = ecolor::Rgba::from(fill);
        let luminance = 0.2126 * linear.r() + 0.7152 * linear.g() + 0.0722 * linear.b();
        let [dark, light] = if self.is_grey { [self.text, self.canvas] } else { [rgb(0x11141a), rgb(0xf7f8fa)] };
        if luminance > 0.22 { dark } else { light }
    }
}

/// `share` of the way from `from` to `to`.
pub fn mix(from: Color32, to: Color32, share: f32) -> Color32 {
    from.lerp_to_gamma(to, share)
}
