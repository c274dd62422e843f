//! A scene as SVG.

use std::fmt::{self, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::mark::{Anchor, Dot, Mark, PAPER, Rect, Rgb, Text};
use crate::palette::ramp;
use crate::raster::Canvas;
use crate::scene::Scene;

/// More dots than this make a file too slow to open, so they become an image.
const MOST_DOTS: usize = 75_000;
/// The most bytes of that image, which are a third more as text.
const MOST_IMAGE_BYTES: usize = 7_000_000;
const MOST_IMAGE_PIXELS: f32 = 3e7;

pub(crate) fn svg(scene: &Scene) -> String {
    let mut file = String::new();
    write_scene(&mut file, scene).expect("a string takes any write");
    file
}

fn write_scene(out: &mut String, scene: &Scene) -> fmt::Result {
    let ([pixels_across, pixels_down], [width, height]) = (scene.pixels(), scene.size);
    writeln!(
        out,
        r#"<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="{pixels_across}" height="{pixels_down}" viewBox="0 0 {width} {height}" font-family="DejaVu Sans, Verdana, sans-serif">"#
    )?;
    writeln!(out, r#"<rect width="{width}" height="{height}" fill="{}"/>"#, Hex(PAPER))?;
    let dots =
        scene.ground.iter().map(|mark| if let Mark::Dots { dots, .. } = mark { dots.len() } else { 0 });
    if dots.sum::<usize>() > MOST_DOTS {
        let image = STANDARD.encode(ground_image(scene));
        writeln!(
            out,
            r#"<image width="{width}" height="{height}" preserveAspectRatio="none" xlink:href="data:image/png;base64,{image}"/>"#
        )?;
    } else {
        scene.ground.iter().try_for_each(|mark| write_mark(out, mark))?;
    }
    scene.marks.iter().try_for_each(|mark| write_mark(out, mark))?;
    writeln!(out, "</svg>")
}

/// The dots at twice the picture's resolution, or as finely as the limits allow.
fn ground_image(scene: &Scene) -> Vec<u8> {
    let mut scale = (2.0 * scene.scale).min((MOST_IMAGE_PIXELS / (scene.size[0] * scene.size[1])).sqrt());
    loop {
        let mut canvas = Canvas::new(scene.size.map(|side| (side * scale).ceil() as usize), scale);
        scene.ground.iter().for_each(|mark| canvas.draw(mark));
        let image = canvas.png();
        if image.len() <= MOST_IMAGE_BYTES {
            return image;
        }
        scale *= 0.9 * (MOST_IMAGE_BYTES as f32 / image.len() as f32).sqrt();
    }
}

fn write_mark(out: &mut String, mark: &Mark) -> fmt::Result {
    match *mark {
        Mark::Dots { ref dots, radius, opacity } => {
            writeln!(out, r#"<g fill-opacity="{opacity:.2}">"#)?;
            dots.iter().try_for_each(|dot| write_dot(out, dot, radius))?;
            writeln!(out, "</g>")
        }
        Mark::Ramp { rect: Rect { x, y, width, height }, shares: [low, high] } => {
            let id = format!("bar-{x:.0}-{y:.0}-{high}");
            writeln!(out, r#"<linearGradient id="{id}" x1="0" y1="1" x2="0" y2="0">"#)?;
            for offset in (0..=10).map(|tenth| f64::from(tenth) / 10.0) {
                writeln!(
                    out,
                    r#"<stop offset="{offset}" stop-color="{}"/>"#,
                    Hex(ramp(low + offset * (high - low)))
                )?;
            }
            writeln!(out, "</linearGradient>")?;
            writeln!(out, r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="url(#{id})"/>"#)
        }
        Mark::Line { from: [x1, y1], to: [x2, y2], color } => {
            writeln!(out, r#"<path d="M{x1:.1} {y1:.1} {x2:.1} {y2:.1}" stroke="{}"/>"#, Hex(color))
        }
        Mark::Text(ref text) => {
            // The rim is a copy beneath, since drawing programs do not all know `paint-order`.
            if text.rimmed {
                let rim = format!(
                    r#"stroke="{}" stroke-width="{:.1}" stroke-linejoin="round""#,
                    Hex(PAPER),
                    2.0 * text.rim()
                );
                write_text(out, text, &format!(r#"fill="none" {rim} aria-hidden="true""#))?;
            }
            write_text(out, text, &format!(r#"fill="{}""#, Hex(text.color)))
        }
    }
}

fn write_dot(out: &mut String, &Dot { centre: [x, y], color, shape }: &Dot, radius: f32) -> fmt::Result {
    match shape.corners() {
        [] => write!(out, r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius:.2}""#)?,
        corners => {
            write!(out, r#"<path d="M"#)?;
            corners
                .iter()
                .try_for_each(|[dx, dy]| write!(out, "{:.1} {:.1} ", x + dx * radius, y + dy * radius))?;
            write!(out, r#"z""#)?;
        }
    }
    writeln!(out, r#" fill="{}"/>"#, Hex(color))
}

fn write_text(out: &mut String, text: &Text, paint: &str) -> fmt::Result {
    let anchor = match text.anchor {
        Anchor::Left => "start",
        Anchor::Middle => "middle",
        Anchor::Right => "end",
    };
    let (x, y, size) = (text.at[0], text.baseline(), text.size);
    let words = text.words.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    writeln!(
        out,
        r#"<text x="{x:.1}" y="{y:.1}" font-size="{size:.1}" text-anchor="{anchor}" {paint}>{words}</text>"#
    )
}

struct Hex(Rgb);

impl fmt::Display for Hex {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "#{:02x}{:02x}{:02x}", self.0[0], self.0[1], self.0[2])
    }
}
