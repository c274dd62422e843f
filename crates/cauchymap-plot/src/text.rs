//! A line of text as glyphs: in reading order, joined and accented as its script requires.

use rustybuzz::{Direction, UnicodeBuffer};
use unicode_bidi::ParagraphBidiInfo;
use unicode_normalization::UnicodeNormalization;

use crate::font::{BUNDLED, Font};
use crate::mark::Point;

/// More letters than any line has room for.
const MOST_LETTERS: usize = 300;

pub(crate) struct Glyph {
    pub font: &'static Font,
    /// 0 is the box that stands for a letter which no font has.
    pub id: u16,
    /// In ems, right and down from the start of the baseline.
    pub at: Point,
    /// Where its letter begins in the text.
    pub byte: usize,
}

/// The glyphs from left to right, and their width in ems.
pub(crate) fn shape(words: &str) -> (Vec<Glyph>, f32) {
    let (mut glyphs, mut x) = (Vec::new(), 0.0);
    if words.is_empty() {
        return (glyphs, x);
    }
    let (levels, runs) = ParagraphBidiInfo::new(words, None).visual_runs(0..words.len());
    for run in runs {
        let leftwards = levels[run.start].is_rtl();
        let mut pieces = by_font(&words[run.clone()]);
        if leftwards {
            pieces.reverse();
        }
        for (font, start, piece) in pieces {
            let mut buffer = UnicodeBuffer::new();
            buffer.push_str(&piece);
            buffer.set_direction(if leftwards { Direction::RightToLeft } else { Direction::LeftToRight });
            let shaped = rustybuzz::shape(&font.shaper, &[], buffer);
            let ems = |units: i32| units as f32 / font.shaper.units_per_em() as f32;
            for (glyph, place) in shaped.glyph_infos().iter().zip(shaped.glyph_positions()) {
                let at = [x + ems(place.x_offset), -ems(place.y_offset)];
                let byte = run.start + start + glyph.cluster as usize;
                glyphs.push(Glyph { font, id: glyph.glyph_id as u16, at, byte });
                x += ems(place.x_advance);
            }
        }
    }
    (glyphs, x)
}

/// The pieces that one font draws, each with its first byte. Marks and spaces stay with their letters.
fn by_font(words: &str) -> Vec<(&'static Font, usize, String)> {
    let mut pieces: Vec<(&'static Font, usize, String)> = Vec::new();
    for (byte, letter) in words.char_indices() {
        let current = pieces.last().map(|piece| piece.0);
        let stays = current.filter(|font| !letter.is_alphanumeric() && font.has(letter));
        let font = stays.or_else(|| Font::of(letter)).or(current).unwrap_or(&BUNDLED);
        match pieces.last_mut() {
            Some(piece) if std::ptr::eq(piece.0, font) => piece.2.push(letter),
            _ => pieces.push((font, byte, letter.into())),
        }
    }
    pieces
}

pub(crate) fn width(words: &str, size: f32) -> f32 {
    shape(words).1 * size
}

/// The text on one line, with its middle cut out if it is wider than `room`: long names often differ only
/// at one end.
pub(crate) fn fit(words: &str, size: f32, room: f32) -> String {
    // XML cannot hold the first three kinds.
    let unprintable =
        |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}' | '\u{2028}' | '\u{2029}');
    let letters: Vec<char> = words.nfc().map(|c| if unprintable(c) { ' ' } else { c }).collect();
    let keeping = |kept: usize| -> String {
        let tail = kept * 2 / 5;
        letters[..kept - tail].iter().chain(&['…']).chain(&letters[letters.len() - tail..]).collect()
    };
    let whole = String::from_iter(&letters);
    if letters.len() <= MOST_LETTERS && width(&whole, size) <= room {
        return whole;
    }
    let counts = Vec::from_iter(1..letters.len().min(MOST_LETTERS));
    keeping(counts.partition_point(|&kept| width(&keeping(kept), size) <= room))
}

/// The text's lines, each broken between its items (parted by ` · `) where it is wider than `room`.
pub(crate) fn wrap(words: &str, size: f32, room: f32) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for line in words.lines() {
        let first = lines.len();
        for item in line.split(" · ").map(|item| fit(item, size, room)) {
            let longer = lines[first..].last().map(|last| format!("{last} · {item}"));
            match longer.filter(|longer| width(longer, size) <= room).zip(lines.last_mut()) {
                Some((longer, last)) => *last = longer,
                None => lines.push(item),
            }
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_text_keeps_both_ends() {
        let short = fit(&format!("start {} end", "x".repeat(500)), 20.0, 200.0);
        assert!(short.starts_with("start") && short.ends_with("end") && width(&short, 20.0) <= 200.0);
        assert_eq!(fit("two\nlines", 20.0, 200.0), "two lines");
    }

    #[test]
    fn lines_break_between_items() {
        assert_eq!(wrap("one · two · three\nfour", 20.0, 120.0), ["one · two", "three", "four"]);
    }

    #[test]
    fn a_separate_accent_joins_its_letter() {
        assert_eq!(fit("E\u{301}cole", 20.0, 200.0), "École");
    }

    #[test]
    fn hebrew_runs_leftwards() {
        let bytes: Vec<usize> = shape("a אב").0.iter().map(|glyph| glyph.byte).collect();
        assert_eq!(bytes, [0, 1, 4, 2]);
    }
}
