//! What a scene is made of. Positions are in pixels from the top left corner.

/// Red, green and blue, in sRGB.
pub type Rgb = [u8; 3];
pub(crate) type Point = [f32; 2];

pub(crate) const fn rgb(hex: u32) -> Rgb {
    [(hex >> 16) as u8, (hex >> 8) as u8, hex as u8]
}

pub(crate) const PAPER: Rgb = rgb(0xffffff);
pub(crate) const INK: Rgb = rgb(0x222222);
pub(crate) const FAINT_INK: Rgb = rgb(0x707070);
pub(crate) const RULE: Rgb = rgb(0xd8d8d8);

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Rect {
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub height: f32,
}

impl Rect {
    pub fn overlaps(&self, other: &Rect) -> bool {
        self.x < other.x + other.width
            && other.x < self.x + self.width
            && self.y < other.y + other.height
            && other.y < self.y + self.height
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Dot {
    pub centre: Point,
    pub color: Rgb,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Mark {
    /// Discs, painted in order.
    Dots {
        dots: Vec<Dot>,
        radius: f32,
        opacity: f32,
    },
    Fill {
        rect: Rect,
        color: Rgb,
        opacity: f32,
    },
    /// A line one pixel wide.
    Line {
        from: Point,
        to: Point,
        color: Rgb,
    },
    /// Text whose left edge and vertical middle are `at`.
    Text {
        text: String,
        at: Point,
        size: f32,
        color: Rgb,
    },
}

impl Mark {
    pub fn text(text: impl Into<String>, at: Point, size: f32, color: Rgb) -> Self {
        Self::Text { text: text.into(), at, size, color }
    }
}
