//! The layout of a picture.

use crate::colors::{Colors, GREY, PLAIN};
use crate::mark::{FAINT_INK, INK, Mark, Rect};
use crate::panel::{Cloud, Panel, dot, face, oblique};
use crate::{font, legend, raster, tags};

const MARGIN: f32 = 30.0;
const TOP: f32 = 76.0;
const SIDE: f32 = 1200.0;
const CAPTION: f32 = 19.0;

/// A picture of a map, ready to be drawn.
#[derive(Debug, Clone, PartialEq)]
pub struct Scene {
    pub(crate) width: usize,
    pub(crate) height: usize,
    pub(crate) marks: Vec<Mark>,
}

impl Scene {
    /// Lays out a map given as `dims` coordinates a row. Rows with a NaN are left out, and a map of more
    /// than three dimensions shows its first three. Both axes have one scale, and neither has ticks: a map's
    /// units mean nothing.
    ///
    /// # Panics
    /// If `dims` is 0, or `colors` has a different number of rows.
    pub fn new(title: &str, points: &[f32], dims: usize, colors: Option<&Colors>) -> Self {
        let cloud = cloud(points, dims, colors);
        let area = Rect { x: MARGIN, y: TOP, width: SIDE, height: if dims == 1 { SIDE / 3.0 } else { SIDE } };
        let mut marks = match dims {
            1 => strip(cloud, area),
            2 => plane(&cloud, area),
            _ => solid(cloud, area),
        };
        if let (Some(colors), Some(Mark::Dots { dots, .. })) = (colors, marks.last()) {
            marks.extend(tags::tags(&colors.key, dots));
        }
        let (mut right, mut bottom) = (area.x + area.width, area.y + area.height + CAPTION);
        if let Some(colors) = colors {
            let (legend, corner) = legend::legend(colors, [right + MARGIN, TOP]);
            marks.extend(legend);
            (right, bottom) = (corner[0], bottom.max(corner[1]));
        }
        marks.push(Mark::text(font::fit(title, 30.0, right - MARGIN), [MARGIN, TOP / 2.0], 30.0, INK));
        Self { width: (right + MARGIN) as usize, height: (bottom + MARGIN) as usize, marks }
    }

    /// The picture as a PNG file.
    pub fn png(&self) -> Vec<u8> {
        raster::png(self)
    }
}

/// The rows in a fixed random order, so that no class hides another by coming last. Grey rows go beneath.
fn cloud(points: &[f32], dims: usize, colors: Option<&Colors>) -> Cloud {
    assert!(
        colors.is_none_or(|colors| colors.rows() * dims == points.len()),
        "one colour is needed for each row"
    );
    let mut places: Vec<_> = points
        .chunks_exact(dims)
        .enumerate()
        .filter(|(_, point)| point.iter().all(|v| v.is_finite()))
        .map(|(row, point)| {
            let place = std::array::from_fn(|axis| point.get(axis).copied().unwrap_or(0.0));
            (place, colors.map_or(PLAIN, |colors| colors.of_row[row]))
        })
        .collect();
    fastrand::Rng::with_seed(0).shuffle(&mut places);
    places.sort_by_key(|&(_, color)| color != GREY);
    Cloud { places }
}

fn caption(text: &str, under: Rect) -> Mark {
    Mark::text(text, [under.x, under.y + under.height + CAPTION], CAPTION, FAINT_INK)
}

// Each layout ends with the dots of its main view.

fn plane(cloud: &Cloud, area: Rect) -> Vec<Mark> {
    let panel = Panel::new(face(0, 1), &cloud.corners(), area);
    panel.frame().into_iter().chain([panel.dots(cloud)]).collect()
}

fn strip(mut cloud: Cloud, area: Rect) -> Vec<Mark> {
    let corners = cloud.corners();
    let height = (corners[1][0] - corners[0][0]) * 0.8 * area.height / area.width;
    let mut random = fastrand::Rng::with_seed(1);
    cloud.places.iter_mut().for_each(|(place, _)| place[1] = random.f32() * height);
    let mut marks = plane(&cloud, area);
    marks.insert(0, caption("tsne1 across; the height is random, to spread the points", area));
    marks
}

/// A view from a corner, above the three faces: what one view hides, another shows.
fn solid(mut cloud: Cloud, area: Rect) -> Vec<Mark> {
    let corners = cloud.corners();
    let side = (area.width - MARGIN * 2.0) / 3.0;
    let mut marks = Vec::new();
    for (slot, (across, up)) in [(0, 1), (0, 2), (1, 2)].into_iter().enumerate() {
        let x = area.x + slot as f32 * (side + MARGIN);
        let rect = Rect { x, y: area.y + area.height - side, width: side, height: side };
        let panel = Panel::new(face(across, up), &corners, rect);
        marks.extend(panel.frame());
        marks.extend([
            panel.dots(&cloud),
            caption(&format!("tsne{} across, tsne{} up", across + 1, up + 1), rect),
        ]);
    }
    let (view, towards) = oblique();
    cloud.places.sort_unstable_by(|a, b| dot(a.0, towards).total_cmp(&dot(b.0, towards)));
    let panel = Panel::new(view, &corners, Rect { height: area.height - side, ..area });
    marks.extend(panel.far_edges(&corners, towards));
    marks.push(panel.dots(&cloud));
    marks
}
