//! Fonts: the bundled one, so that a picture is the same on every machine, and installed ones for the letters
//! that it lacks.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use ab_glyph::FontRef;
use fontdb::{Database, FaceInfo, Stretch, Style};
use rustybuzz::ttf_parser::Face;

pub(crate) struct Font {
    pub shaper: rustybuzz::Face<'static>,
    pub outlines: FontRef<'static>,
}

pub(crate) static BUNDLED: LazyLock<Font> = LazyLock::new(|| {
    Font::new(include_bytes!("../font/DejaVuSans.ttf"), 0).expect("the bundled font is valid")
});

impl Font {
    fn new(file: &'static [u8], index: u32) -> Option<Self> {
        let outlines = FontRef::try_from_slice_and_index(file, index).ok()?;
        Some(Self { shaper: rustybuzz::Face::from_slice(file, index)?, outlines })
    }

    pub fn has(&self, letter: char) -> bool {
        self.shaper.glyph_index(letter).is_some()
    }

    /// The font that draws a letter, if any does.
    pub fn of(letter: char) -> Option<&'static Self> {
        if BUNDLED.has(letter) { Some(&BUNDLED) } else { INSTALLED.with(letter) }
    }
}

/// The machine's fonts. They are listed only when a letter needs one, and each is read when first used.
struct Installed {
    database: Database,
    /// Plain ones without serifs first, as they match the bundled font best.
    faces: Vec<(FaceInfo, OnceLock<Option<Font>>)>,
    face_of: Mutex<HashMap<char, Option<usize>>>,
}

static INSTALLED: LazyLock<Installed> = LazyLock::new(|| {
    let mut database = Database::new();
    database.load_system_fonts();
    let mut faces: Vec<_> = database.faces().map(|face| (face.clone(), OnceLock::new())).collect();
    faces.sort_by_cached_key(|(face, _)| {
        let name = face.post_script_name.clone();
        let odd = [face.style != Style::Normal, face.stretch != Stretch::Normal, face.monospaced];
        (face.weight.0.abs_diff(400), odd, !name.contains("Sans"), name)
    });
    Installed { database, faces, face_of: Mutex::default() }
});

impl Installed {
    fn with(&'static self, letter: char) -> Option<&'static Font> {
        // Bitmaps, as in fonts of coloured emoji, have no outline to draw.
        let draws = |file: &[u8], index| {
            let face = Face::parse(file, index).ok()?;
            let glyph = face.glyph_index(letter)?;
            Some(letter.is_whitespace() || face.glyph_bounding_box(glyph).is_some())
        };
        let search = || {
            let mut faces = self.faces.iter();
            faces.position(|(face, _)| self.database.with_face_data(face.id, draws) == Some(Some(true)))
        };
        let place =
            *self.face_of.lock().unwrap_or_else(PoisonError::into_inner).entry(letter).or_insert_with(search);
        let (face, font) = &self.faces[place?];
        let keep = |file: &[u8], index| Font::new(file.to_vec().leak(), index);
        font.get_or_init(|| self.database.with_face_data(face.id, keep)?).as_ref()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_bundled_font_covers_accented_greek_and_cyrillic() {
        for letter in "éÅßłğệαΩϊЖяїµ°±≤≥−…·".chars() {
            assert!(super::BUNDLED.has(letter), "{letter}");
        }
    }
}
