//! Words on the map itself: a tag on each class that keeps together, or the rows' names.

use std::collections::HashMap;

use crate::colors::Class;
use crate::mark::{Anchor, Dot, FAINT_INK, INK, Mark, Point, Rect, Rgb, Text, mix};
use crate::text;

/// More names than a picture has room for.
const MOST_NAMES: usize = 1000;
/// Enough dots to tell the crowded places from the empty ones.
const OBSTACLES: usize = 2000;
/// The dots that stand for a class, and how many of them are tried as its heart.
const OF_A_CLASS: usize = 120;
const HEARTS: usize = 40;

pub(crate) struct Labels<'a> {
    area: Rect,
    dots: &'a [Dot],
    radius: f32,
    taken: Vec<Rect>,
    pub marks: Vec<Mark>,
}

/// At most `count` of the items, evenly spaced.
fn some<T>(items: &[T], count: usize) -> impl Iterator<Item = &T> + Clone {
    items.iter().step_by(items.len().div_ceil(count).max(1))
}

fn distance(a: Point, b: Point) -> f32 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

impl<'a> Labels<'a> {
    pub fn new(area: Rect, dots: &'a [Dot], radius: f32) -> Self {
        Self { area, dots, radius, taken: Vec::new(), marks: Vec::new() }
    }

    /// Writes each dot's name, unless it is empty, beside it. Returns whether all had room.
    pub fn name_points<'n>(&mut self, names: impl Iterator<Item = &'n str>) -> bool {
        let named = self.dots.iter().zip(names).filter(|(_, name)| !name.trim().is_empty());
        let named: Vec<_> = named.take(MOST_NAMES + 1).collect();
        let size = (self.area.width / (7.0 * (named.len() as f32).sqrt())).clamp(13.0, 21.0);
        let mut placed = 0;
        for &(dot, name) in named.iter().take(MOST_NAMES) {
            let words = text::fit(name, size, self.area.width / 3.0);
            placed += usize::from(self.write(Text::new(words, dot.centre, size, INK), None, false));
        }
        placed == named.len()
    }

    /// Tags each class at its heart, unless it is so mixed with the others that a tag would mislead.
    pub fn tag_classes(&mut self, classes: &[Class], numbered: bool) {
        let mut dots_of: HashMap<Rgb, Vec<Point>> = HashMap::new();
        self.dots.iter().for_each(|dot| dots_of.entry(dot.color).or_default().push(dot.centre));
        let crowds: Vec<&[Point]> =
            classes.iter().map(|class| dots_of.get(&class.color).map_or(&[][..], Vec::as_slice)).collect();
        let size = if classes.len() > 10 { 11.0 } else { 14.0 } + self.area.width / 90.0;
        let blur = self.area.width / 50.0;
        for (line, class) in classes.iter().enumerate().filter(|_| classes.len() > 1) {
            let Some(heart) = heart(&crowds, line, blur) else { continue };
            let words = match numbered {
                true => (line + 1).to_string(),
                false => text::fit(&class.name, size, self.area.width / 3.0),
            };
            // A tag lies on its class only where it hides little of it.
            let cover = rect_round(heart, text::width(&words, size), size).grown(self.radius);
            let hidden = crowds[line].iter().filter(|&&dot| cover.holds(dot)).count();
            let on_top = hidden * 10 + 100 < crowds[line].len();
            self.write(
                Text::new(words, heart, size, mix(class.color, [0; 3], 0.55)),
                Some(class.color),
                on_top,
            );
        }
    }

    /// Moves the text from its point to the free place that is nearest and hides the fewest dots, and joins
    /// the two by a line unless it touches its point or its `class`. Returns whether there was a free place.
    fn write(&mut self, text: Text, class: Option<Rgb>, on_top: bool) -> bool {
        let (point, size, width) = (text.at, text.size, text::width(&text.words, text.size));
        let is_free = |rect: &Rect| {
            rect.corners().iter().all(|&corner| self.area.holds(corner))
                && !self.taken.iter().any(|taken| taken.overlaps(rect))
        };
        let near = rect_round(point, 2.0 * width, size).grown(8.0 * size);
        let obstacles: Vec<&Dot> = some(self.dots, OBSTACLES).filter(|dot| near.holds(dot.centre)).collect();
        let beside = (0..8).flat_map(|ring| {
            DIRECTIONS.map(|[across, down]| {
                let gap = (self.radius + 3.0 + 0.7 * size * ring as f32) / across.hypot(down);
                let middle = [point[0] + across * (gap + width / 2.0), point[1] + down * (gap + size / 2.0)];
                (ring, rect_round(middle, width, size))
            })
        });
        let cost = |(ring, rect): &(usize, Rect)| {
            let reach = rect.grown(self.radius);
            ring + 2 * obstacles.iter().filter(|dot| reach.holds(dot.centre)).count()
        };
        let centred = Some((0, rect_round(point, width, size))).filter(|(_, rect)| on_top && is_free(rect));
        let Some((ring, rect)) =
            centred.or_else(|| beside.filter(|(_, rect)| is_free(rect)).min_by_key(cost))
        else {
            return false;
        };
        let gap = |dot: &Dot| distance(dot.centre, rect.nearest(dot.centre));
        let closest = obstacles.iter().min_by(|a, b| gap(a).total_cmp(&gap(b)));
        if ring > 0 && !closest.is_some_and(|dot| Some(dot.color) == class && gap(dot) < self.radius + size) {
            self.marks.insert(0, Mark::Line { from: point, to: rect.nearest(point), color: FAINT_INK });
        }
        let at = [rect.x + width / 2.0, rect.y + size / 2.0];
        self.marks.push(Mark::Text(Text { at, anchor: Anchor::Middle, rimmed: true, ..text }));
        self.taken.push(rect.grown(0.15 * size));
        true
    }
}

/// The sides of a point where a label may go, best first.
const DIRECTIONS: [Point; 8] =
    [[1.0, 0.0], [-1.0, 0.0], [0.0, -1.0], [0.0, 1.0], [1.0, -1.0], [-1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]];

fn rect_round(middle: Point, width: f32, height: f32) -> Rect {
    Rect { x: middle[0] - width / 2.0, y: middle[1] - height / 2.0, width, height }
}

/// The dot of one crowd that has most of its own near it and fewest of the others; `None` unless its dots have,
/// on average, clearly more of their own near them than chance gives.
fn heart(crowds: &[&[Point]], own: usize, blur: f32) -> Option<Point> {
    // Heavy tails, so that sparse dots still have neighbours. A dot does not count itself.
    let density = |crowd: &[Point], at: Point| {
        let sample = some(crowd, OF_A_CLASS);
        let weight = crowd.len() as f32 / sample.clone().count().max(1) as f32;
        let near =
            |&dot: &Point| if dot == at { 0.0 } else { (1.0 + (distance(dot, at) / blur).powi(2)).powi(-2) };
        weight * sample.map(near).sum::<f32>()
    };
    let tried: Vec<(Point, f32, f32)> = some(crowds[own], HEARTS)
        .map(|&at| {
            let (of_own, of_all) =
                (density(crowds[own], at), crowds.iter().map(|c| density(c, at)).sum::<f32>());
            (at, of_own, of_own / of_all.max(f32::MIN_POSITIVE))
        })
        .collect();
    let chance = crowds[own].len() as f32 / crowds.iter().map(|crowd| crowd.len()).sum::<usize>() as f32;
    let purity = tried.iter().map(|dot| dot.2).sum::<f32>() / tried.len() as f32;
    // The middle of a wide cluster, rather than a lump at its edge.
    let central = |at: Point| {
        tried.iter().map(|dot| 1.0 / (1.0 + (distance(dot.0, at) / (4.0 * blur)).powi(2))).sum::<f32>()
    };
    let merit = |&(at, of_own, purity): &(Point, f32, f32)| central(at) * purity * of_own.powf(0.1);
    let best = tried.iter().max_by(|a, b| merit(a).total_cmp(&merit(b)))?;
    // Few classes can be told from the legend, so they need a tag less.
    let margin = if crowds.len() > 10 { 0.2 } else { 0.45 };
    (purity > chance + margin * (1.0 - chance)).then_some(best.0)
}
