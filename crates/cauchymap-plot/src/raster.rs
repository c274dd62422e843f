//! A scene as pixels.

use std::ops::Range;

use ab_glyph::{Font, ScaleFont};

use crate::font::{FONT, advance};
use crate::mark::{Dot, Mark, PAPER, Point, Rect, Rgb};
use crate::scene::Scene;

pub(crate) fn png(scene: &Scene) -> Vec<u8> {
    let mut canvas =
        Canvas { width: scene.width, height: scene.height, pixels: vec![PAPER; scene.width * scene.height] };
    for mark in &scene.marks {
        match *mark {
            Mark::Dots { ref dots, radius, opacity } => {
                dots.iter().for_each(|dot| canvas.disc(dot, radius, opacity))
            }
            Mark::Fill { rect, color, opacity } => canvas.fill(rect, color, opacity),
            Mark::Line { from, to, color } => canvas.line(from, to, color),
            Mark::Text { ref text, at, size, color } => canvas.text(text, at, size, color),
        }
    }
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, scene.width as u32, scene.height as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    encoder
        .write_header()
        .and_then(|mut writer| writer.write_image_data(canvas.pixels.as_flattened()).and(writer.finish()))
        .expect("the pixels fit the header, and memory takes any write");
    file
}

struct Canvas {
    width: usize,
    height: usize,
    pixels: Vec<Rgb>,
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

impl Canvas {
    /// Blends a colour into the pixels between two corners, as strongly as `cover` says of each one's centre.
    fn paint(&mut self, low: Point, high: Point, color: Rgb, cover: impl Fn(f32, f32) -> f32) {
        let columns = between(low[0], high[0], self.width);
        for y in between(low[1], high[1], self.height) {
            let line = &mut self.pixels[y * self.width..][columns.clone()];
            for (x, pixel) in columns.clone().zip(line) {
                blend(pixel, color, cover(x as f32 + 0.5, y as f32 + 0.5));
            }
        }
    }

    fn disc(&mut self, &Dot { centre, color }: &Dot, radius: f32, opacity: f32) {
        let reach = radius + 0.5;
        self.paint(centre.map(|v| v - reach), centre.map(|v| v + reach), color, |x, y| {
            let (dx, dy) = (x - centre[0], y - centre[1]);
            opacity * (reach - (dx * dx + dy * dy).sqrt()).clamp(0.0, 1.0)
        });
    }

    fn fill(&mut self, Rect { x, y, width, height }: Rect, color: Rgb, opacity: f32) {
        self.paint([x, y], [x + width, y + height], color, |_, _| opacity);
    }

    fn line(&mut self, from: Point, to: Point, color: Rgb) {
        let (dx, dy) = (to[0] - from[0], to[1] - from[1]);
        let length = dx.hypot(dy).max(1e-6);
        let low = [from[0].min(to[0]) - 0.5, from[1].min(to[1]) - 0.5];
        self.paint(low, [low[0] + dx.abs() + 1.0, low[1] + dy.abs() + 1.0], color, |x, y| {
            (1.0 - ((x - from[0]) * dy - (y - from[1]) * dx).abs() / length).max(0.0)
        });
    }

    fn text(&mut self, text: &str, [mut x, y]: Point, size: f32, color: Rgb) {
        let font = FONT.as_scaled(size);
        let baseline = (y + (font.ascent() + font.descent()) / 2.0).round();
        for letter in text.chars() {
            let glyph = FONT.glyph_id(letter).with_scale_and_position(size, (x, baseline));
            x += advance(letter, size);
            let Some(outline) = FONT.outline_glyph(glyph) else { continue };
            let corner = outline.px_bounds().min;
            outline.draw(|dx, dy, cover| {
                let (x, y) = ((corner.x + dx as f32) as usize, (corner.y + dy as f32) as usize);
                if x < self.width && y < self.height {
                    blend(&mut self.pixels[y * self.width + x], color, cover.min(1.0));
                }
            });
        }
    }
}
