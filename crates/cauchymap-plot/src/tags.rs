//! Tags on the map itself. Past ten classes the eye cannot match a colour to the legend, so each class is
//! named, or numbered, where it is thickest.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use crate::colors::{Class, GREY, Key};
use crate::font;
use crate::mark::{Dot, INK, Mark, PAPER, Rect};

const SIZE: f32 = 20.0;
const CELL: f32 = 60.0;
/// Enough dots to find each class's place.
const SAMPLE: usize = 50_000;

fn colored(classes: &[Class]) -> &[Class] {
    &classes[..classes.partition_point(|class| class.color != GREY)]
}

fn tagged(classes: &[Class]) -> bool {
    colored(classes).len() > 10
}

/// Whether the tags are the classes' places in the legend, their names being too long.
pub(crate) fn numbered(classes: &[Class]) -> bool {
    tagged(classes) && colored(classes).iter().any(|class| class.name.chars().count() > 4)
}

#[derive(Default, Clone, Copy)]
struct Crowd {
    dots: usize,
    sum: [f32; 2],
}

pub(crate) fn tags(key: &Key, dots: &[Dot]) -> Vec<Mark> {
    let classes = match key {
        Key::Classes(classes) if tagged(classes) => classes,
        _ => return Vec::new(),
    };
    let line_of: HashMap<_, _> =
        colored(classes).iter().enumerate().map(|(line, c)| (c.color, line)).collect();
    let mut cells: BTreeMap<[i32; 2], Vec<Crowd>> = BTreeMap::new();
    for dot in dots.iter().step_by(dots.len().div_ceil(SAMPLE).max(1)) {
        let Some(&line) = line_of.get(&dot.color) else { continue };
        let cell = cells.entry(dot.centre.map(|v| (v / CELL) as i32));
        let crowd = &mut cell.or_insert_with(|| vec![Crowd::default(); line_of.len()])[line];
        *crowd =
            Crowd { dots: crowd.dots + 1, sum: [crowd.sum[0] + dot.centre[0], crowd.sum[1] + dot.centre[1]] };
    }

    // A class is tagged in its fullest cell among those where it has most of the dots and there is room.
    let mut candidates: Vec<(usize, Crowd)> = Vec::new();
    for crowds in cells.values() {
        let all: usize = crowds.iter().map(|crowd| crowd.dots).sum();
        candidates.extend(crowds.iter().copied().enumerate().filter(|(_, crowd)| crowd.dots * 2 > all));
    }
    candidates.sort_by_key(|(_, crowd)| Reverse(crowd.dots));
    let (mut marks, mut placed) = (Vec::new(), Vec::<(usize, Rect)>::new());
    let by_number = numbered(classes);
    for (line, crowd) in candidates {
        let text =
            if by_number { (line + 1).to_string() } else { font::fit(&classes[line].name, SIZE, 100.0) };
        let [x, y] = crowd.sum.map(|sum| (sum / crowd.dots as f32).round());
        let width = font::width(&text, SIZE).ceil() + 6.0;
        // Up and to the right, so that the tag of a tight class does not hide it.
        let rect = Rect { x: x + 8.0, y: y - SIZE - 8.0, width, height: SIZE };
        if placed.iter().all(|(other, taken)| *other != line && !taken.overlaps(&rect)) {
            placed.push((line, rect));
            marks.push(Mark::Fill { rect, color: PAPER, opacity: 0.8 });
            marks.push(Mark::text(text, [rect.x + 3.0, rect.y + SIZE / 2.0], SIZE, INK));
        }
    }
    marks
}
