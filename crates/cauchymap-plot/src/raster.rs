//! A scene as pixels.

use std::ops::Range;

use ab_glyph::{Font, GlyphId};

use crate::mark::{Anchor, Dot, Mark, PAPER, Point, Rect, Rgb, Shape, Text};
use crate::palette::ramp;
use crate::scene::Scene;
use crate::text;

pub(crate) fn paint(scene: &Scene) -> Canvas {
    let mut canvas = Canvas::new(scene.pixels(), scene.scale);
    scene.ground.iter().chain(&scene.marks).for_each(|mark| canvas.draw(mark));
    canvas
}

pub(crate) struct Canvas {
    pub width: usize,
    height: usize,
    /// Pixels for each unit of the marks.
    scale: f32,
    pub pixels: Vec<Rgb>,
}

fn blend(pixel: &mut Rgb, color: Rgb, opacity: f32) {
    let part = (opacity * 256.0) as u32;
    *pixel = std::array::from_fn(|c| {
        ((u32::from(color[c]) * part + u32::from(pixel[c]) * (256 - part) + 128) >> 8) as u8
    });
}

/// The pixels, of `count`, whose centres lie between `low` and `high`.
fn between(low: f32, high: f32, count: usize) -> Range<usize> {
    ((low + 0.5) as usize).min(count)..((high + 0.5) as usize).min(count)
}

/// How far a point is to the left of the line through two others, as the page shows it.
fn left_of(from: Point, to: Point, [x, y]: Point) -> f32 {
    let (dx, dy) = (to[0] - from[0], to[1] - from[1]);
    ((x - from[0]) * dy - (y - from[1]) * dx) / (dx * dx + dy * dy).sqrt().max(1e-6)
}

impl Canvas {
    pub fn new([width, height]: [usize; 2], scale: f32) -> Self {
        Self { width, height, scale, pixels: vec![PAPER; width * height] }
    }

    pub fn png(&self) -> Vec<u8> {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.width as u32, self.height as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        encoder
            .write_header()
            .and_then(|mut writer| writer.write_image_data(self.pixels.as_flattened()).and(writer.finish()))
            .expect("the pixels fit the header, and memory takes any write");
        file
    }

    pub fn draw(&mut self, mark: &Mark) {
        let scale = self.scale;
        let scaled = |point: Point| point.map(|v| v * scale);
        match *mark {
            Mark::Dots { ref dots, radius, opacity } => dots.iter().for_each(|&dot| {
                self.dot(Dot { centre: scaled(dot.centre), ..dot }, radius * scale, opacity)
            }),
            Mark::Ramp { rect, shares } => self.ramp(rect, shares),
            Mark::Line { from, to, color } => self.line(scaled(from), scaled(to), color),
            Mark::Text(ref text) => {
                self.text(&Text { at: scaled(text.at), size: text.size * scale, ..text.clone() })
            }
        }
    }

    /// Blends a colour into the pixels between two corners, as strongly as `cover` says of each one's centre.
    fn paint(&mut self, low: Point, high: Point, color: Rgb, cover: impl Fn(Point) -> f32) {
        let columns = between(low[0], high[0], self.width);
        for y in between(low[1], high[1], self.height) {
            let line = &mut self.pixels[y * self.width..][columns.clone()];
            for (x, pixel) in columns.clone().zip(line) {
                blend(pixel, color, cover([x as f32 + 0.5, y as f32 + 0.5]));
            }
        }
    }

    fn dot(&mut self, Dot { centre, color, shape }: Dot, radius: f32, opacity: f32) {
        let reach = if shape == Shape::Disc { radius } else { 1.4 * radius } + 0.5;
        let (low, high) = (centre.map(|v| v - reach), centre.map(|v| v + reach));
        let cover = |outside: f32| opacity * (0.5 - outside).clamp(0.0, 1.0);
        match shape.corners() {
            [] => self.paint(low, high, color, |[x, y]| {
                let (dx, dy) = (x - centre[0], y - centre[1]);
                cover((dx * dx + dy * dy).sqrt() - radius)
            }),
            corners => self.paint(low, high, color, |[x, y]| {
                let at = [(x - centre[0]) / radius, (y - centre[1]) / radius];
                let sides = corners.iter().zip(corners.iter().cycle().skip(1));
                cover(radius * sides.map(|(&from, &to)| left_of(from, to, at)).fold(f32::MIN, f32::max))
            }),
        }
    }

    fn ramp(&mut self, rect: Rect, [low, high]: [f64; 2]) {
        let [[left, top], _, [right, bottom], _] =
            rect.corners().map(|corner| corner.map(|v| v * self.scale));
        for y in between(top, bottom, self.height).map(|y| y as f32) {
            let color = ramp(high + (low - high) * f64::from((y + 0.5 - top) / (bottom - top)));
            self.paint([left, y], [right, y + 1.0], color, |_| 1.0);
        }
    }

    fn line(&mut self, from: Point, to: Point, color: Rgb) {
        let half = self.scale.max(1.0) / 2.0;
        let low = [0, 1].map(|axis| from[axis].min(to[axis]) - half - 0.5);
        let high = [0, 1].map(|axis| from[axis].max(to[axis]) + half + 0.5);
        self.paint(low, high, color, |at| (half + 0.5 - left_of(from, to, at).abs()).clamp(0.0, 1.0));
    }

    fn text(&mut self, text: &Text) {
        let (glyphs, width) = text::shape(&text.words);
        let before = match text.anchor {
            Anchor::Left => 0.0,
            Anchor::Middle => width / 2.0,
            Anchor::Right => width,
        };
        // Each pixel that a glyph covers, and how much of it.
        let mut covered: Vec<(Point, f32)> = Vec::new();
        for glyph in glyphs {
            let font = &glyph.font.outlines;
            let height = text.size * font.height_unscaled() / glyph.font.shaper.units_per_em() as f32;
            let x = text.at[0] + (glyph.at[0] - before) * text.size;
            let at = (x, text.baseline().round() + glyph.at[1] * text.size);
            let Some(outline) = font.outline_glyph(GlyphId(glyph.id).with_scale_and_position(height, at))
            else {
                continue;
            };
            let corner = outline.px_bounds().min;
            outline.draw(|x, y, cover| {
                covered.push(([corner.x + x as f32, corner.y + y as f32], cover.min(1.0)))
            });
        }
        covered.retain(|pixel| pixel.1 > 0.0);
        let round = (0..12).map(|hour| (hour as f32 * 30.0).to_radians().sin_cos());
        let rim = round.map(|(sin, cos)| ([sin, cos].map(|v| (v * text.rim()).round()), PAPER));
        for (shift, color) in rim.filter(|_| text.rimmed).chain([([0.0; 2], text.color)]) {
            for &([x, y], cover) in &covered {
                let (x, y) = (x + shift[0], y + shift[1]);
                self.paint([x, y], [x + 1.0, y + 1.0], color, |_| cover);
            }
        }
    }
}
