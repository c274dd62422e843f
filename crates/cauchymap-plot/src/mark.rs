//! What a scene is made of. Positions are measured from the top left corner, in pixels of the usual width.

/// Red, green and blue, in sRGB.
pub type Rgb = [u8; 3];
pub(crate) type Point = [f32; 2];

pub(crate) const fn rgb(hex: u32) -> Rgb {
    [(hex >> 16) as u8, (hex >> 8) as u8, hex as u8]
}

/// The colour that is `part` of the way from one to another.
pub(crate) fn mix(from: Rgb, to: Rgb, part: f32) -> Rgb {
    std::array::from_fn(|c| (f32::from(from[c]) * (1.0 - part) + f32::from(to[c]) * part + 0.5) as u8)
}

pub(crate) const PAPER: Rgb = rgb(0xffffff);
pub(crate) const INK: Rgb = rgb(0x222222);
pub(crate) const FAINT_INK: Rgb = rgb(0x666666);
pub(crate) const RULE: Rgb = rgb(0xd0d0d0);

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

    /// The rectangle's point that is nearest to `point`, which is itself if it lies within.
    pub fn nearest(&self, point: Point) -> Point {
        [point[0].clamp(self.x, self.x + self.width), point[1].clamp(self.y, self.y + self.height)]
    }

    pub fn holds(&self, point: Point) -> bool {
        self.nearest(point) == point
    }

    pub fn grown(&self, by: f32) -> Rect {
        Rect { x: self.x - by, y: self.y - by, width: self.width + 2.0 * by, height: self.height + 2.0 * by }
    }

    /// Clockwise from the top left.
    pub fn corners(&self) -> [Point; 4] {
        let Rect { x, y, width, height } = *self;
        [[x, y], [x + width, y], [x + width, y + height], [x, y + height]]
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    Disc,
    Triangle,
    Square,
    Diamond,
}

impl Shape {
    /// The corners, clockwise, of a polygon about as large as a disc of radius 1.
    pub fn corners(self) -> &'static [Point] {
        match self {
            Self::Disc => &[],
            Self::Triangle => &[[0.0, -1.35], [1.25, 0.85], [-1.25, 0.85]],
            Self::Square => &[[-0.87, -0.87], [0.87, -0.87], [0.87, 0.87], [-0.87, 0.87]],
            Self::Diamond => &[[0.0, -1.25], [1.25, 0.0], [0.0, 1.25], [-1.25, 0.0]],
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Dot {
    pub centre: Point,
    pub color: Rgb,
    pub shape: Shape,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Anchor {
    Left,
    Middle,
    Right,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Text {
    /// One line, as [`crate::text::fit`] leaves it.
    pub words: String,
    /// The anchor's place, at half the height of the capitals.
    pub at: Point,
    /// The em.
    pub size: f32,
    pub color: Rgb,
    pub anchor: Anchor,
    /// A rim of paper keeps it readable over dots.
    pub rimmed: bool,
}

impl Text {
    pub fn new(words: String, at: Point, size: f32, color: Rgb) -> Self {
        Self { words, at, size, color, anchor: Anchor::Left, rimmed: false }
    }

    pub fn baseline(&self) -> f32 {
        self.at[1] + 0.36 * self.size
    }

    pub fn rim(&self) -> f32 {
        0.14 * self.size
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Mark {
    /// Painted in order.
    Dots {
        dots: Vec<Dot>,
        radius: f32,
        opacity: f32,
    },
    /// The colour bar, from one share of it at the bottom to another at the top.
    Ramp {
        rect: Rect,
        shares: [f64; 2],
    },
    /// A line one unit wide.
    Line {
        from: Point,
        to: Point,
        color: Rgb,
    },
    Text(Text),
}
