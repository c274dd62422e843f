//! One map in its rectangle: the dots, the frame and the words on it.

use std::collections::HashMap;

use crate::camera::{Camera, Place, View, corners, dot, face, oblique};
use crate::colors::Colors;
use crate::labels::Labels;
use crate::legend::Manner;
use crate::mark::{Dot, FAINT_INK, Mark, RULE, Rect, Rgb, Shape, Text};
use crate::palette::{GREY, PLAIN, shape_of};
use crate::scene::{SMALL_PRINT, Scene, Style};

/// Smaller dots have no shape to the eye.
const SHAPED_RADIUS: f32 = 2.5;
/// Past this many rows, a few at one place hide nothing.
const MOST_FANNED: usize = 50_000;
const GOLDEN_ANGLE: f32 = 2.399_963;

/// A map to draw. Rows with a NaN are left out, and a map of more than three dimensions shows its first three.
#[derive(Debug, Clone)]
pub struct Panel<'a> {
    /// The line above it.
    pub title: String,
    /// The lines below it. A long one is broken at a ` · `.
    pub caption: String,
    /// The coordinates, row after row.
    pub points: &'a [f32],
    /// The coordinates in a row.
    pub dims: usize,
    /// A colour for each row.
    pub colors: Option<&'a Colors>,
}

/// A row that has a place.
#[derive(Clone, Copy)]
struct Spot {
    place: Place,
    color: Rgb,
    row: u32,
}

impl<'a> Panel<'a> {
    /// A panel with no title or caption.
    pub fn new(points: &'a [f32], dims: usize, colors: Option<&'a Colors>) -> Self {
        Self { title: String::new(), caption: String::new(), points, dims, colors }
    }

    /// A group of these panels for each item of `colorings`, which holds one colouring for all panels or one for
    /// each. With no colourings, the panels are the one group.
    pub fn in_colors(panels: &[Self], colorings: &'a [Vec<Colors>]) -> Vec<Vec<Self>> {
        let group = |colors: &'a Vec<Colors>| {
            let pairs = panels.iter().zip(colors.iter().cycle());
            pairs.map(|(panel, colors)| Self { colors: Some(colors), ..panel.clone() }).collect()
        };
        if colorings.is_empty() { vec![panels.to_vec()] } else { colorings.iter().map(group).collect() }
    }

    fn rows(&self) -> usize {
        self.points.len() / self.dims
    }

    /// The height that the map needs for each unit of width.
    pub(crate) fn aspect(&self) -> f32 {
        if self.dims != 2 {
            return if self.dims == 1 { 1.0 / 3.0 } else { 1.0 };
        }
        let placed =
            self.points.as_chunks::<2>().0.iter().filter(|point| point.iter().all(|v| v.is_finite()));
        let [low, .., high] = corners(placed.map(|point| [point[0], point[1], 0.0]));
        let aspect = (high[1] - low[1]) / (high[0] - low[0]);
        if aspect < 1.0 { aspect.max(0.6) } else { 1.0 }
    }

    /// Dots are smaller the more there are, so that the ink grows only slowly with the rows.
    fn radius(&self, side: f32, style: &Style) -> f32 {
        let usual = side * 0.045 * (self.rows() as f32).powf(-0.3);
        style.point_size * usual.clamp(0.55, 2.0 + side / 150.0)
    }

    /// How the classes will be shown in a square of this side.
    pub(crate) fn manner(&self, side: f32, style: &Style) -> Manner {
        let classes = self.colors.map_or(&[][..], Colors::classes);
        let letters: usize = classes.iter().map(|class| class.name.chars().count()).sum();
        Manner {
            shaped: classes.len() > 10 && self.radius(side, style) >= SHAPED_RADIUS,
            numbered: style.tags_classes() && classes.len() > 10 && letters as f32 > side / 4.0,
        }
    }

    /// The rows in a fixed random order, so that no class hides another by coming last. Grey rows go beneath.
    fn spots(&self) -> Vec<Spot> {
        assert!(self.colors.is_none_or(|colors| colors.rows() == self.rows()), "each row needs one colour");
        let rows = self.points.chunks_exact(self.dims).zip(0..);
        let mut spots: Vec<Spot> = rows
            .filter(|(point, _)| point.iter().all(|v| v.is_finite()))
            .map(|(point, row)| Spot {
                place: std::array::from_fn(|axis| point.get(axis).copied().unwrap_or(0.0)),
                color: self.colors.map_or(PLAIN, |colors| colors.of_row[row as usize]),
                row,
            })
            .collect();
        fastrand::Rng::with_seed(0).shuffle(&mut spots);
        spots.sort_by_key(|spot| spot.color != GREY);
        spots
    }

    /// Draws the map. A solid one that is `alone` is also shown from three sides: what one view hides, another
    /// shows.
    pub(crate) fn draw(&self, mut rect: Rect, alone: bool, style: &Style, scene: &mut Scene) {
        let (mut spots, manner) = (self.spots(), self.manner(rect.width, style));
        if self.dims == 1 {
            scatter_heights(&mut spots, rect);
            scene.remark("the height is random, to spread the points");
        }
        if spots.len() < self.rows() {
            scene.remark(&format!("{} of {} rows have no place", self.rows() - spots.len(), self.rows()));
        }
        let corners = corners(spots.iter().map(|spot| spot.place));
        let camera = |view: View, rect: Rect| Camera::new(view, &corners, rect.grown(-0.05 * rect.height));
        if self.dims >= 3 && alone {
            let side = (rect.width * 0.32).round();
            rect.height -= side;
            for (slot, (across, up)) in [(0, 1), (0, 2), (1, 2)].into_iter().enumerate() {
                let x = rect.x + (slot as f32 * (rect.width - side) / 2.0).round();
                let rect = Rect { x, y: rect.y + rect.height, width: side, height: side };
                let dots = self.dots(&spots, &camera(face(across, up), rect), side, manner, style, scene);
                scene.ground.push(dots);
                scene.marks.extend(frame(rect));
                let axes = format!("axis {} across, {} up", across + 1, up + 1);
                scene.marks.push(Mark::Text(Text::new(axes, [x, rect.y - 16.0], SMALL_PRINT, FAINT_INK)));
            }
            rect.height -= 20.0;
        }
        let camera = if self.dims >= 3 {
            let (view, towards) = oblique();
            spots.sort_unstable_by(|a, b| dot(a.place, towards).total_cmp(&dot(b.place, towards)));
            let camera = camera(view, rect);
            scene.ground.extend(camera.far_edges(&corners, towards));
            camera
        } else {
            scene.marks.extend(frame(rect));
            camera(face(0, 1), rect)
        };
        let side = if self.dims >= 3 { rect.height } else { rect.width };
        let mark = self.dots(&spots, &camera, side, manner, style, scene);
        if let (Mark::Dots { dots, radius, .. }, true) = (&mark, scene.labelled) {
            let mut labels = Labels::new(rect, dots, *radius);
            if !style.names.is_empty() {
                let name = |spot: &Spot| style.names.get(spot.row as usize).map_or("", String::as_str);
                if !labels.name_points(spots.iter().map(name)) {
                    scene.remark("not every name has room");
                }
            } else if let Some(colors) = self.colors.filter(|_| style.tags_classes()) {
                labels.tag_classes(colors.classes(), manner.numbered);
            }
            scene.marks.extend(labels.marks);
        }
        scene.ground.push(mark);
    }

    fn dots(
        &self,
        spots: &[Spot],
        camera: &Camera,
        side: f32,
        manner: Manner,
        style: &Style,
        scene: &mut Scene,
    ) -> Mark {
        let radius = self.radius(side, style);
        let dot = |&Spot { place, color, .. }: &Spot| {
            let shape = if manner.shaped { shape_of(color) } else { Shape::Disc };
            Dot { centre: camera.project(place), color, shape }
        };
        let mut dots: Vec<Dot> = spots.iter().map(dot).collect();
        if spots.len() <= MOST_FANNED && fan_out(spots, &mut dots, radius, side) {
            scene.remark("rows at one place are fanned out");
        }
        Mark::Dots { dots, radius, opacity: (1.25 - 0.125 * (spots.len() as f32).log10()).clamp(0.4, 0.9) }
    }
}

/// Spreads the rows that share a place like a sunflower's seeds, so that their number and colours show.
/// Returns whether there were any.
fn fan_out(spots: &[Spot], dots: &mut [Dot], radius: f32, side: f32) -> bool {
    let mut piles: HashMap<[u32; 3], Vec<usize>> = HashMap::new();
    for (at, spot) in spots.iter().enumerate().filter(|(_, spot)| spot.color != GREY) {
        piles.entry(spot.place.map(f32::to_bits)).or_default().push(at);
    }
    piles.retain(|_, pile| pile.len() > 1);
    for pile in piles.values() {
        let spacing = (0.8 * radius).min(0.04 * side / (pile.len() as f32).sqrt());
        for (seed, &at) in pile.iter().enumerate() {
            let (sin, cos) = (seed as f32 * GOLDEN_ANGLE).sin_cos();
            let (reach, [x, y]) = (spacing * (seed as f32 + 0.5).sqrt(), dots[at].centre);
            dots[at].centre = [x + reach * cos, y + reach * sin];
        }
    }
    !piles.is_empty()
}

/// Gives the points of a line random heights that nearly fill the rectangle.
fn scatter_heights(spots: &mut [Spot], rect: Rect) {
    let ends = corners(spots.iter().map(|spot| spot.place));
    let height = (ends[1][0] - ends[0][0]) * 0.8 * rect.height / rect.width;
    let mut random = fastrand::Rng::with_seed(1);
    spots.iter_mut().for_each(|spot| spot.place[1] = random.f32() * height);
}

fn frame(rect: Rect) -> [Mark; 4] {
    let corners = rect.corners().map(|corner| corner.map(|v| v + 0.5));
    std::array::from_fn(|side| Mark::Line { from: corners[side], to: corners[(side + 1) % 4], color: RULE })
}
