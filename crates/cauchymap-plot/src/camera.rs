//! From a place in the map to a place on the page.

use crate::mark::{Mark, Point, RULE, Rect};

pub(crate) type Place = [f32; 3];

/// Directions in the map that point right and up on the page.
pub(crate) type View = [Place; 2];

pub(crate) fn face(across: usize, up: usize) -> View {
    [across, up].map(|axis| std::array::from_fn(|a| f32::from(a == axis)))
}

/// The view from 30° round and 22° above, and the direction towards the viewer.
pub(crate) fn oblique() -> (View, Place) {
    let ((sin_turn, cos_turn), (sin_tilt, cos_tilt)) =
        (30f32.to_radians().sin_cos(), 22f32.to_radians().sin_cos());
    let right = [cos_turn, sin_turn, 0.0];
    let up = [-sin_turn * sin_tilt, cos_turn * sin_tilt, cos_tilt];
    ([right, up], [sin_turn * cos_tilt, -cos_turn * cos_tilt, sin_tilt])
}

pub(crate) fn dot(a: Place, b: Place) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// The eight corners of the box round some places; bit `a` of the index is the side on axis `a`.
pub(crate) fn corners(mut places: impl Iterator<Item = Place>) -> [Place; 8] {
    let mut sides = [places.next().unwrap_or_default(); 2];
    for place in places {
        sides[0] = std::array::from_fn(|a| sides[0][a].min(place[a]));
        sides[1] = std::array::from_fn(|a| sides[1][a].max(place[a]));
    }
    std::array::from_fn(|corner| std::array::from_fn(|a| sides[corner >> a & 1][a]))
}

/// A view, scaled alike on both axes so that the given corners fill a rectangle.
pub(crate) struct Camera {
    view: View,
    rect: Rect,
    middle: Point,
    scale: f32,
}

impl Camera {
    pub fn new(view: View, corners: &[Place; 8], rect: Rect) -> Self {
        let ends = view.map(|direction| {
            let along = corners.map(|corner| dot(corner, direction));
            (along.into_iter().fold(f32::MAX, f32::min), along.into_iter().fold(f32::MIN, f32::max))
        });
        let scale = (rect.width / (ends[0].1 - ends[0].0)).min(rect.height / (ends[1].1 - ends[1].0));
        let middle = ends.map(|(low, high)| low / 2.0 + high / 2.0);
        Self { view, rect, middle, scale: if scale.is_finite() { scale } else { 0.0 } }
    }

    pub fn project(&self, place: Place) -> Point {
        let Rect { x, y, width, height } = self.rect;
        [
            x + width / 2.0 + (dot(place, self.view[0]) - self.middle[0]) * self.scale,
            y + height / 2.0 - (dot(place, self.view[1]) - self.middle[1]) * self.scale,
        ]
    }

    /// The nine edges of the box that are behind the points, which give a flat picture its depth.
    pub fn far_edges(&self, corners: &[Place; 8], towards: Place) -> Vec<Mark> {
        let nearest: usize = (0..3).map(|axis| usize::from(towards[axis] > 0.0) << axis).sum();
        let edges = (0..8).flat_map(|from| (0..3).map(move |axis| (from, from | 1 << axis)));
        edges
            .filter(|&(from, to)| from != to && from != nearest && to != nearest)
            .map(|(a, b)| Mark::Line {
                from: self.project(corners[a]),
                to: self.project(corners[b]),
                color: RULE,
            })
            .collect()
    }
}
