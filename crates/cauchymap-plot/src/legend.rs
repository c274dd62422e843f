//! The key beside the maps: a list of classes, or a colour bar.

use crate::colors::{Class, Colors, Key, share_of};
use crate::mark::{Anchor, Dot, FAINT_INK, INK, Mark, Point, Rect, Rgb, Shape, Text};
use crate::palette::{GREY, ramp, shape_of};
use crate::text;

const SIZE: f32 = 21.0;
const LINE: f32 = 29.0;
const HEAD: f32 = 50.0;
const WIDEST_NAME: f32 = 440.0;

/// How the classes are shown on the maps, which the legend must match.
#[derive(Clone, Copy)]
pub(crate) struct Manner {
    /// The dots are large enough to have shapes.
    pub shaped: bool,
    /// The tags are the classes' places in the legend.
    pub numbered: bool,
}

pub(crate) struct Legend {
    pub marks: Vec<Mark>,
    /// The bottom right corner.
    pub corner: Point,
}

impl Legend {
    /// A legend from its top left corner. A list that is taller than `height` goes on in a second column.
    pub fn new(colors: &Colors, manner: Manner, [x, y]: Point, height: f32) -> Self {
        let mut legend = Self { marks: Vec::new(), corner: [x, y] };
        legend.write(text::fit(&colors.title, SIZE, WIDEST_NAME), [x, y + 12.0], INK, Anchor::Left);
        match &colors.key {
            Key::Classes(classes) => {
                let lines = (((height - HEAD) / LINE) as usize + 1).max(10);
                let lines = classes.len().div_ceil(classes.len().div_ceil(lines).max(1)).max(1);
                let mut left = x;
                for (column, classes) in classes.chunks(lines).enumerate() {
                    left = legend.list(classes, column * lines, manner, [left, y + HEAD]) + 30.0;
                }
            }
            Key::Range { ends, beyond, knee, greys } => {
                legend.bar(*ends, *knee, *beyond, greys, [x, y + HEAD])
            }
        }
        legend
    }

    fn write(&mut self, words: String, at: Point, color: Rgb, anchor: Anchor) {
        let right = if anchor == Anchor::Left { at[0] + text::width(&words, SIZE) } else { at[0] };
        self.corner = [self.corner[0].max(right), self.corner[1].max(at[1] + SIZE / 2.0)];
        self.marks.push(Mark::Text(Text { anchor, ..Text::new(words, at, SIZE, color) }));
    }

    fn swatch(&mut self, [x, y]: Point, color: Rgb, shape: Shape) {
        let dots = vec![Dot { centre: [x + 10.0, y], color, shape }];
        self.marks.push(Mark::Dots { dots, radius: 9.0, opacity: 1.0 });
    }

    /// A column of the list, from the class numbered `first`. Returns its right edge.
    fn list(&mut self, classes: &[Class], first: usize, manner: Manner, [x, top]: Point) -> f32 {
        let name_x = x + if manner.numbered { 68.0 } else { 30.0 };
        let names: Vec<String> = classes.iter().map(|c| text::fit(&c.name, SIZE, WIDEST_NAME)).collect();
        let counts: Vec<String> = classes.iter().map(|class| format!("({})", class.rows)).collect();
        let widest = |texts: &[String]| texts.iter().map(|t| text::width(t, SIZE)).fold(0.0, f32::max);
        let right = name_x + widest(&names) + 14.0 + widest(&counts);
        for (line, ((class, name), count)) in classes.iter().zip(names).zip(counts).enumerate() {
            let y = top + line as f32 * LINE;
            self.swatch([x, y], class.color, if manner.shaped { shape_of(class.color) } else { Shape::Disc });
            if manner.numbered && class.color != GREY {
                self.write((first + line + 1).to_string(), [name_x - 12.0, y], FAINT_INK, Anchor::Right);
            }
            self.write(name, [name_x, y], INK, Anchor::Left);
            self.write(count, [right, y], FAINT_INK, Anchor::Right);
        }
        right
    }

    fn bar(
        &mut self,
        [low, high]: [f64; 2],
        knee: Option<f64>,
        beyond: [bool; 2],
        greys: &[String],
        [x, top]: Point,
    ) {
        const HEIGHT: f32 = 300.0;
        let bottom = top + HEIGHT;
        let share = share_of([low, high], knee);
        let shares = [share(low), share(high)];
        self.marks.push(Mark::Ramp { rect: Rect { x, y: top, width: 28.0, height: HEIGHT }, shares });
        for (value, words) in knee.map_or_else(|| ticks(low, high), |knee| bent_ticks(low, high, knee)) {
            let y = (bottom - share(value) as f32 * HEIGHT).round().min(bottom - 1.0) + 0.5;
            self.marks.push(Mark::Line { from: [x + 28.0, y], to: [x + 34.0, y], color: INK });
            self.write(words, [x + 40.0, y], INK, Anchor::Left);
        }
        self.corner[1] = self.corner[1].max(bottom);
        let mut y = bottom + 12.0;
        let notes = [(beyond[1], ramp(1.0), "past the top"), (beyond[0], ramp(0.0), "past the bottom")];
        let notes = notes.into_iter().filter(|note| note.0).map(|(_, color, words)| (color, words));
        for (color, words) in notes.chain(greys.iter().map(|name| (GREY, name.as_str()))) {
            y += LINE;
            self.swatch([x + 4.0, y], color, Shape::Disc);
            self.write(words.to_owned(), [x + 40.0, y], FAINT_INK, Anchor::Left);
        }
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

/// 0, and 1 and 3 times the powers of ten from where the bar is logarithmic.
fn bent_ticks(low: f64, high: f64, knee: f64) -> Vec<(f64, String)> {
    let first = knee.log10().floor() as i32;
    let round = (first..first + 3).flat_map(|power| [1, 3].map(|digit| (digit, power)));
    let ticks = round.map(|(digit, power)| {
        let value = f64::from(digit) * 10f64.powi(power);
        let plain = (-4..=6).contains(&power).then(|| format!("{value:.*}", (-power).max(0) as usize));
        (value, plain.unwrap_or(format!("{digit}e{power}")))
    });
    let ticks = ticks.filter(|tick| tick.0 > 0.6 * knee).chain([(0.0, "0".into())]);
    ticks.filter(|tick| (low..=high).contains(&tick.0)).collect()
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
