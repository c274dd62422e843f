//! The bundled font, so that a picture is the same on every machine.

use std::sync::LazyLock;

use ab_glyph::{Font, FontRef, ScaleFont};

pub(crate) static FONT: LazyLock<FontRef<'static>> = LazyLock::new(|| {
    FontRef::try_from_slice(include_bytes!("../font/DejaVuSans.ttf")).expect("the bundled font is valid")
});

pub(crate) fn advance(letter: char, size: f32) -> f32 {
    FONT.as_scaled(size).h_advance(FONT.glyph_id(letter))
}

pub(crate) fn width(text: &str, size: f32) -> f32 {
    text.chars().map(|letter| advance(letter, size)).sum()
}

/// The text on one line, with its middle cut out if it is wider than `room`: long names often differ only
/// at one end.
pub(crate) fn fit(text: &str, size: f32, room: f32) -> String {
    let letters: Vec<char> = text.chars().map(|c| if c.is_control() { ' ' } else { c }).collect();
    let whole = String::from_iter(&letters);
    if width(&whole, size) <= room {
        return whole;
    }
    let room = room - advance('…', size);
    let within = |limit: f32| {
        move |used: &mut f32, &letter: &char| {
            *used += advance(letter, size);
            (*used <= limit).then_some(letter)
        }
    };
    let head = letters.iter().scan(0.0, within(room * 0.6)).count();
    let tail = letters.iter().rev().scan(0.0, within(room * 0.4)).count();
    letters[..head].iter().chain(&['…']).chain(&letters[letters.len() - tail..]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn covers_accented_greek_and_cyrillic() {
        for letter in "éÅßłğệαΩϊЖяїµ°±≤≥−…·".chars() {
            assert_ne!(FONT.glyph_id(letter).0, 0, "{letter}");
        }
    }

    #[test]
    fn long_text_keeps_both_ends() {
        let short = fit(&format!("start {} end", "x".repeat(500)), 20.0, 200.0);
        assert!(short.starts_with("start") && short.ends_with("end") && width(&short, 20.0) <= 200.0);
        assert_eq!(fit("two\nlines", 20.0, 200.0), "two lines");
    }
}
