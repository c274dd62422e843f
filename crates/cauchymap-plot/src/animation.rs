//! Scenes as the frames of a GIF.

use std::collections::BTreeSet;

use gif::{Encoder, Frame, Repeat};
use rayon::prelude::*;

use crate::colors::Key;
use crate::mark::{INK, PAPER, Rgb, mix};
use crate::palette::{GREY, PLAIN, ramp};
use crate::panel::Panel;
use crate::raster;
use crate::scene::{Scene, Style, Use};

const USUAL_WIDTH: usize = 800;
/// In hundredths of a second: how long the film takes, the limits on a frame, and the rest at the end.
const DURATION: usize = 500;
const FRAME_TIMES: [usize; 2] = [6, 100];
const REST: u16 = 250;

/// A film that loops, of what [`Scene::of`] would show side by side: the first frame has each group's first panel,
/// and so on. Every frame is zoomed to fit its map, and the last has the tags and names.
///
/// It uses rayon, so call it inside a pool.
///
/// # Panics
/// If the groups differ in length, and as [`Scene::of`] does.
pub fn gif(groups: &[Vec<Panel>], style: &Style) -> Vec<u8> {
    let frame = |at: usize| groups.iter().map(|group| vec![group[at].clone()]).collect();
    let frames: Vec<Vec<Vec<Panel>>> = (0..groups[0].len()).map(frame).collect();
    let style = &Style { width: style.width.or(Some(USUAL_WIDTH)), ..style.clone() };
    let end = Scene::laid_out(&frames[frames.len() - 1], style, Use::LastFrame);
    let (palette, [width, height]) = (palette(&frames[0]), end.pixels());
    let delay = (DURATION / frames.len()).clamp(FRAME_TIMES[0], FRAME_TIMES[1]) as u16;
    let encode = |nearest: &mut Vec<Option<u8>>, (at, groups): (usize, &Vec<Vec<Panel>>)| {
        let is_last = at + 1 == frames.len();
        let canvas = match is_last {
            true => raster::paint(&end),
            false => {
                let mut scene = Scene::laid_out(groups, style, Use::Frame);
                (scene.size, scene.scale) = (end.size, end.scale);
                raster::paint(&scene)
            }
        };
        let indices: Vec<u8> =
            canvas.pixels.iter().map(|&pixel| index_of(pixel, &palette, nearest)).collect();
        let mut frame = Frame::from_indexed_pixels(width as u16, height as u16, indices, None);
        frame.delay = if is_last { REST } else { delay };
        frame.make_lzw_pre_encoded();
        frame
    };
    let encoded: Vec<Frame> =
        frames.par_iter().enumerate().map_init(|| vec![None; 1 << 18], encode).collect();
    let write = || {
        let mut encoder = Encoder::new(Vec::new(), width as u16, height as u16, palette.as_flattened())?;
        encoder.set_repeat(Repeat::Infinite)?;
        encoded.iter().try_for_each(|frame| encoder.write_lzw_pre_encoded_frame(frame))?;
        encoder.into_inner()
    };
    write().expect("the frames fit the header, and memory takes any write")
}

/// At most 256 colours: the paper, the greys of the text, and tints of the dots' colours.
fn palette(groups: &[Vec<Panel>]) -> Vec<Rgb> {
    let mut inks = BTreeSet::from([PLAIN, GREY]);
    for colors in groups.iter().flatten().filter_map(|panel| panel.colors) {
        match &colors.key {
            Key::Classes(classes) => inks.extend(classes.iter().map(|class| class.color)),
            Key::Range { .. } => inks.extend((0..=40).map(|step| ramp(f64::from(step) / 40.0))),
        }
    }
    let tints =
        |ink: Rgb, count: usize| (1..=count).map(move |step| mix(PAPER, ink, step as f32 / count as f32));
    let each = (247 / inks.len()).min(6);
    [PAPER]
        .into_iter()
        .chain(tints(INK, 8))
        .chain(inks.into_iter().flat_map(|ink| tints(ink, each)))
        .collect()
}

/// The palette's nearest colour, which `known` remembers for each colour of six bits a channel.
fn index_of(pixel: Rgb, palette: &[Rgb], known: &mut [Option<u8>]) -> u8 {
    let cell = pixel.iter().fold(0, |cell, &channel| cell << 6 | usize::from(channel >> 2));
    let distance =
        |color: Rgb| (0..3).map(|c| u32::from(color[c].abs_diff(pixel[c] | 2)).pow(2)).sum::<u32>();
    *known[cell]
        .get_or_insert_with(|| (0..palette.len()).min_by_key(|&at| distance(palette[at])).unwrap_or(0) as u8)
}
