//! Views of the map: where each row falls on the page.

use crate::mark::{Dot, Mark, Point, RULE, Rect, Rgb};

/// The rows that have a place, in the order they are painted.
pub(crate) struct Cloud {
    pub places: Vec<([f32; 3], Rgb)>,
}

/// Directions in the map that point right and up on the page.
pub(crate) type View = [[f32; 3]; 2];

pub(crate) fn face(across: usize, up: usize) -> View {
    [across, up].map(|axis| std::array::from_fn(|a| f32::from(a == axis)))
}

/// The view from 30° round and 22° above, and the direction towards the viewer.
pub(crate) fn oblique() -> (View, [f32; 3]) {
    let ((sin_turn, cos_turn), (sin_tilt, cos_tilt)) =
        (30f32.to_radians().sin_cos(), 22f32.to_radians().sin_cos());
    let right = [cos_turn, sin_turn, 0.0];
    let up = [-sin_turn * sin_tilt, cos_turn * sin_tilt, cos_tilt];
    ([right, up], [sin_turn * cos_tilt, -cos_turn * cos_tilt, sin_tilt])
}

pub(crate) fn dot(a: [f32; 3], b: [f32; 3]) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

impl Cloud {
    /// The eight corners of the box round the points; bit `a` of the index is the side on axis `a`.
    pub fn corners(&self) -> [[f32; 3]; 8] {
        let mut sides = [self.places.first().map_or([0.0; 3], |first| first.0); 2];
        for (place, _) in &self.places {
            sides[0] = std::array::from_fn(|a| sides[0][a].min(place[a]));
            sides[1] = std::array::from_fn(|a| sides[1][a].max(place[a]));
        }
        std::array::from_fn(|corner| std::array::from_fn(|a| sides[corner >> a & 1][a]))
    }
}

/// A view, scaled alike on both axes so that the given corners fill a rectangle.
pub(crate) struct Panel {
    view: View,
    rect: Rect,
    middle: Point,
    scale: f32,
}

impl Panel {
    pub fn new(view: View, corners: &[[f32; 3]; 8], rect: Rect) -> Self {
        let ends = view.map(|direction| {
            let along = corners.map(|corner| dot(corner, direction));
            (along.into_iter().fold(f32::MAX, f32::min), along.into_iter().fold(f32::MIN, f32::max))
        });
        let scale = 0.94 * (rect.width / (ends[0].1 - ends[0].0)).min(rect.height / (ends[1].1 - ends[1].0));
        let middle = ends.map(|(low, high)| low / 2.0 + high / 2.0);
        Self { view, rect, middle, scale: if scale.is_finite() { scale } else { 0.0 } }
    }

    fn project(&self, place: [f32; 3]) -> Point {
        let Rect { x, y, width, height } = self.rect;
        [
            x + width / 2.0 + (dot(place, self.view[0]) - self.middle[0]) * self.scale,
            y + height / 2.0 - (dot(place, self.view[1]) - self.middle[1]) * self.scale,
        ]
    }

    /// The points, smaller and fainter the more there are: the ink grows only slowly with the rows.
    pub fn dots(&self, cloud: &Cloud) -> Mark {
        let rows = cloud.places.len() as f32;
        let side = (self.rect.width * self.rect.height).sqrt();
        let radius = (side * 0.04 * rows.powf(-0.29)).clamp(0.6, side / 120.0);
        let opacity = (1.25 - 0.125 * rows.log10()).clamp(0.4, 0.9);
        let dots =
            cloud.places.iter().map(|&(place, color)| Dot { centre: self.project(place), color }).collect();
        Mark::Dots { dots, radius, opacity }
    }

    /// The nine edges of the box that are behind the points, which give a flat picture its depth.
    pub fn far_edges(&self, corners: &[[f32; 3]; 8], towards: [f32; 3]) -> Vec<Mark> {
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

    pub fn frame(&self) -> [Mark; 4] {
        let Rect { x, y, width, height } = self.rect;
        let corners =
            [[x, y], [x + width, y], [x + width, y + height], [x, y + height]].map(|c| c.map(|v| v + 0.5));
        std::array::from_fn(|side| Mark::Line {
            from: corners[side],
            to: corners[(side + 1) % 4],
            color: RULE,
        })
    }
}
