//! The key beside the map: a list of classes, or a colour bar.

use crate::colors::{Class, Colors, GREY, Key, ramp};
use crate::mark::{Dot, FAINT_INK, INK, Mark, Point, Rect, Rgb};
use crate::{font, tags};

const SIZE: f32 = 22.0;
const LINE: f32 = 28.0;
const WIDEST_NAME: f32 = 440.0;

/// The legend's marks, and its bottom right corner.
pub(crate) fn legend(colors: &Colors, [x, y]: Point) -> (Vec<Mark>, Point) {
    let mut marks = vec![Mark::text(font::fit(&colors.title, 24.0, WIDEST_NAME), [x, y + 12.0], 24.0, INK)];
    let top = y + 52.0;
    match &colors.key {
        Key::Classes(classes) => list(classes, [x, top], &mut marks),
        Key::Range { ends, beyond, greys } => bar(*ends, *beyond, greys, [x, top], &mut marks),
    }
    let corner = marks.iter().fold([x, y], |corner, mark| match mark {
        Mark::Text { text, at, size, .. } => {
            [corner[0].max(at[0] + font::width(text, *size)), corner[1].max(at[1])]
        }
        _ => corner,
    });
    (marks, corner)
}

fn swatch([x, y]: Point, color: Rgb) -> Mark {
    Mark::Dots { dots: vec![Dot { centre: [x + 10.0, y], color }], radius: 10.0, opacity: 1.0 }
}

fn list(classes: &[Class], [x, top]: Point, marks: &mut Vec<Mark>) {
    let numbered = tags::numbered(classes);
    let name_x = x + if numbered { 66.0 } else { 30.0 };
    let names: Vec<String> = classes.iter().map(|class| font::fit(&class.name, SIZE, WIDEST_NAME)).collect();
    let counts: Vec<String> = classes.iter().map(|class| class.rows.to_string()).collect();
    let widest = |texts: &[String]| texts.iter().map(|text| font::width(text, SIZE)).fold(0.0, f32::max);
    let right = name_x + widest(&names) + 24.0 + widest(&counts);
    for (line, class) in classes.iter().enumerate() {
        let y = top + line as f32 * LINE;
        marks.push(swatch([x, y], class.color));
        if numbered && class.color != GREY {
            marks.push(Mark::text((line + 1).to_string(), [x + 30.0, y], SIZE, FAINT_INK));
        }
        marks.push(Mark::text(&names[line], [name_x, y], SIZE, INK));
        marks.push(Mark::text(&counts[line], [right - font::width(&counts[line], SIZE), y], SIZE, FAINT_INK));
    }
}

fn bar([low, high]: [f64; 2], beyond: [bool; 2], greys: &[String], [x, top]: Point, marks: &mut Vec<Mark>) {
    const HEIGHT: usize = 340;
    let bottom = top + HEIGHT as f32;
    marks.extend((0..HEIGHT).map(|line| {
        let share = if high > low { 1.0 - line as f64 / (HEIGHT - 1) as f64 } else { 0.5 };
        let rect = Rect { x, y: top + line as f32, width: 28.0, height: 1.0 };
        Mark::Fill { rect, color: ramp(share), opacity: 1.0 }
    }));
    for (value, text) in ticks(low, high) {
        let share = if high > low { ((value - low) / (high - low)) as f32 } else { 0.5 };
        let y = (bottom - share * HEIGHT as f32).round().min(bottom - 1.0) + 0.5;
        marks.push(Mark::Line { from: [x + 28.0, y], to: [x + 34.0, y], color: INK });
        marks.push(Mark::text(text, [x + 40.0, y], SIZE, INK));
    }
    let mut y = bottom + 12.0;
    let notes = [(beyond[1], ramp(1.0), "past the top"), (beyond[0], ramp(0.0), "past the bottom")];
    let notes = notes.into_iter().filter(|note| note.0).map(|(_, color, text)| (color, text));
    for (color, text) in notes.chain(greys.iter().map(|name| (GREY, name.as_str()))) {
        y += LINE;
        marks.extend([swatch([x + 4.0, y], color), Mark::text(text, [x + 40.0, y], SIZE, FAINT_INK)]);
    }
}

/// Round values between the ends, 1, 2 or 5 times a power of ten apart, each with the digits that it needs.
fn ticks(low: f64, high: f64) -> Vec<(f64, String)> {
    let rough = (high - low) / 6.0;
    if !rough.is_normal() {
        return vec![(low, format!("{low:?}"))];
    }
    let power = 10f64.powf(rough.log10().floor());
    let step =
        [1.0, 2.0, 5.0].into_iter().map(|m| m * power).find(|&step| step >= rough).unwrap_or(10.0 * power);
    let last_digit = (step.log10() + 1e-9).floor() as i32;
    let first_digit = low.abs().max(high.abs()).log10().floor() as i32;
    let values = (0..8).map(|tick| ((low / step).ceil() + f64::from(tick)) * step);
    values
        .take_while(|&value| value <= high + step * 1e-9)
        .map(|value| match first_digit {
            _ if value == 0.0 => (value, "0".to_owned()),
            -4..=6 => (value, format!("{value:.*}", (-last_digit).max(0) as usize)),
            _ => (value, format!("{value:.*e}", (first_digit - last_digit).max(0) as usize)),
        })
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn ticks_are_round_at_any_scale() {
        let texts =
            |low, high| super::ticks(low, high).into_iter().map(|tick| tick.1).collect::<Vec<_>>().join(" ");
        assert_eq!(texts(0.0, 1.0), "0 0.2 0.4 0.6 0.8 1.0");
        assert_eq!(texts(-7.0, 13.0), "-5 0 5 10");
        assert_eq!(texts(1e-9, 3.2e-9), "1.0e-9 1.5e-9 2.0e-9 2.5e-9 3.0e-9");
        assert_eq!(texts(3.0, 3.0), "3.0");
    }
}
