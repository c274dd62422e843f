//! The layout of a picture: panels in a grid, with their titles, captions and legends.

use std::collections::BTreeSet;

use crate::colors::Colors;
use crate::legend::Legend;
use crate::mark::{FAINT_INK, INK, Mark, Point, Rect, Text};
use crate::panel::Panel;
use crate::{raster, svg, text};

const MARGIN: f32 = 26.0;
const TITLE: f32 = 27.0;
const HEADING: f32 = 24.0;
pub(crate) const SMALL_PRINT: f32 = 18.0;
const LINE: f32 = 25.0;
const MOST_PANELS: usize = 100;
const MOST_CAPTION_LINES: usize = 8;
/// The side of a map that is alone, and of one among several.
const SIDES: [f32; 2] = [1200.0, 600.0];
/// A wish for more pixels than this, or for a longer side, gets a smaller picture.
const MOST_PIXELS: f32 = 2e8;
const LONGEST_SIDE: f32 = 60_000.0;

/// How a picture looks.
#[derive(Debug, Clone)]
pub struct Style {
    /// The line at the top.
    pub title: String,
    /// Each row's name, which is written beside it unless it is empty.
    pub names: Vec<String>,
    /// Whether to tag the classes on the map, where no names are written.
    pub tags: bool,
    /// A factor on the dots' radius.
    pub point_size: f32,
    /// The panels in a row; `None` chooses.
    pub columns: Option<usize>,
    /// The width in pixels; `None` suits the panels.
    pub width: Option<usize>,
}

impl Default for Style {
    fn default() -> Self {
        Self {
            title: String::new(),
            names: Vec::new(),
            tags: true,
            point_size: 1.0,
            columns: None,
            width: None,
        }
    }
}

impl Style {
    /// Why a picture of so many panels should not be drawn in this style, with the remedy.
    pub fn problem(&self, panels: usize) -> Option<String> {
        if let Some(width) = self.width.filter(|width| !(100..=10_000).contains(width)) {
            return Some(format!("the width is {width}; give 100 to 10000 pixels"));
        }
        if !(0.1..=10.0).contains(&self.point_size) {
            return Some(format!("the point size is {}; give a factor from 0.1 to 10", self.point_size));
        }
        (panels > MOST_PANELS).then(|| format!("that makes {panels} panels; ask for at most {MOST_PANELS}"))
    }

    pub(crate) fn tags_classes(&self) -> bool {
        self.tags && self.names.is_empty()
    }
}

/// A still picture is cut to its maps' shape. A film's frames are not, and only the last has words on its map.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Use {
    Still,
    Frame,
    LastFrame,
}

/// A picture of one or more maps, ready to be drawn. Both axes of a map have one scale, and neither has ticks:
/// a map's units mean nothing.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Scene {
    pub(crate) size: Point,
    /// Pixels for each unit of the layout.
    pub(crate) scale: f32,
    /// The maps' dots, and what lies behind them.
    pub(crate) ground: Vec<Mark>,
    /// All else, drawn over the ground.
    pub(crate) marks: Vec<Mark>,
    /// Whether the maps carry their tags and names.
    pub(crate) labelled: bool,
    /// The footnote's items.
    remarks: Vec<String>,
}

impl Scene {
    /// One map, given as `dims` coordinates a row, in the usual style.
    pub fn new(title: &str, points: &[f32], dims: usize, colors: Option<&Colors>) -> Self {
        Self::of(
            &[vec![Panel::new(points, dims, colors)]],
            &Style { title: title.into(), ..Style::default() },
        )
    }

    /// Groups of panels. The legend of a group's first panel stands beside the group.
    ///
    /// # Panics
    /// If a group is empty, or a panel has no dimensions, or colours for a different number of rows.
    pub fn of(groups: &[Vec<Panel>], style: &Style) -> Self {
        Self::laid_out(groups, style, Use::Still)
    }

    pub(crate) fn laid_out(groups: &[Vec<Panel>], style: &Style, usage: Use) -> Self {
        let grid = Grid::new(groups, style, usage);
        let legend = |group: &[Panel], at: Point| {
            let manner = group[0].manner(grid.map[0], style);
            let height = grid.block(group.len())[1] - grid.above - grid.below;
            group[0].colors.map(|colors| Legend::new(colors, manner, at, height))
        };
        // Every group gets the room of the largest.
        let mut room = [0f32; 2];
        for group in groups {
            let block = grid.block(group.len());
            let corner = legend(group, [block[0] + MARGIN, grid.above]).map_or(block, |legend| legend.corner);
            room = [room[0].max(corner[0]).ceil(), room[1].max(corner[1]).max(block[1]).ceil()];
        }

        let mut scene = Self { labelled: usage != Use::Frame, ..Self::default() };
        let top = if style.title.is_empty() { MARGIN } else { MARGIN + 44.0 };
        let (mut right, mut bottom) = (MARGIN, top);
        for (at, group) in groups.iter().enumerate() {
            let x = MARGIN + (at % grid.groups_across) as f32 * (room[0] + 2.0 * MARGIN);
            let y = top + (at / grid.groups_across) as f32 * (room[1] + MARGIN);
            for (at, panel) in group.iter().enumerate() {
                let offset = grid.offset(at % grid.columns, at / grid.columns);
                scene.add(panel, [x + offset[0], y + offset[1]], &grid, style);
            }
            let legend = legend(group, [x + grid.block(group.len())[0] + MARGIN, y + grid.above]);
            scene.marks.extend(legend.into_iter().flat_map(|legend| legend.marks));
            (right, bottom) = (right.max(x + room[0]), y + room[1]);
        }
        scene.write(&style.title, [MARGIN, MARGIN + 12.0], TITLE, right - MARGIN);
        // The footnote has its line even when it is empty, so that all frames of a film have one size.
        scene.write(&scene.remarks.join(" · "), [MARGIN, bottom + 22.0], SMALL_PRINT, right - MARGIN);
        scene.size = [right + MARGIN, bottom + 42.0];
        let [width, height] = scene.size;
        let largest = (MOST_PIXELS / (width * height)).sqrt().min(LONGEST_SIDE / width.max(height));
        scene.scale = style.width.map_or(1.0, |pixels| pixels as f32 / width).min(largest);
        scene
    }

    fn add(&mut self, panel: &Panel, [x, y]: Point, grid: &Grid, style: &Style) {
        let rect = Rect { x, y: y + grid.above, width: grid.map[0], height: grid.map[1] };
        self.write(&panel.title, [x, y + 14.0], HEADING, rect.width);
        panel.draw(rect, grid.alone, style, self);
        for (line, words) in caption_lines(panel, rect.width).iter().enumerate() {
            self.write(words, [x, rect.y + rect.height + 20.0 + line as f32 * LINE], SMALL_PRINT, rect.width);
        }
    }

    fn write(&mut self, words: &str, at: Point, size: f32, room: f32) {
        let color = if size > SMALL_PRINT { INK } else { FAINT_INK };
        if !words.is_empty() {
            self.marks.push(Mark::Text(Text::new(text::fit(words, size, room), at, size, color)));
        }
    }

    /// Adds to the footnote, which says where the picture departs from the coordinates.
    pub(crate) fn remark(&mut self, words: &str) {
        if !self.remarks.iter().any(|remark| remark == words) {
            self.remarks.push(words.into());
        }
    }

    /// The width and the height in pixels.
    pub fn pixels(&self) -> [usize; 2] {
        self.size.map(|side| ((side * self.scale).round() as usize).max(1))
    }

    /// The picture as a PNG file.
    pub fn png(&self) -> Vec<u8> {
        raster::paint(self).png()
    }

    /// The picture as an SVG file, whose text is text. Very many dots become an image within it.
    pub fn svg(&self) -> String {
        svg::svg(self)
    }

    /// A sentence for the user if the picture has letters that no installed font can draw.
    pub fn missing_letters(&self) -> Option<String> {
        let mut missing = BTreeSet::new();
        for mark in &self.marks {
            let Mark::Text(Text { words, .. }) = mark else { continue };
            let boxes = text::shape(words).0.into_iter().filter(|glyph| glyph.id == 0);
            missing.extend(boxes.filter_map(|glyph| words[glyph.byte..].chars().next()));
        }
        let some: String = missing.into_iter().take(8).collect();
        (!some.is_empty()).then(|| {
            format!("No installed font has the letters {some}, so they are drawn as boxes; install one, such as Noto.")
        })
    }
}

fn caption_lines(panel: &Panel, room: f32) -> Vec<String> {
    text::wrap(&panel.caption, SMALL_PRINT, room).into_iter().take(MOST_CAPTION_LINES).collect()
}

/// The sizes that all panels share.
struct Grid {
    alone: bool,
    /// A map's width and height, and the room for the words above and below it.
    map: Point,
    above: f32,
    below: f32,
    /// The panels in a row of a group, and the groups in a row of the picture.
    columns: usize,
    groups_across: usize,
}

impl Grid {
    fn new(groups: &[Vec<Panel>], style: &Style, usage: Use) -> Self {
        let (panels, largest) = (groups.iter().flatten(), groups.iter().map(Vec::len).max().unwrap_or(1));
        let alone = panels.clone().count() == 1;
        let side = SIDES[usize::from(!alone)];
        let aspect =
            |panel: &Panel| if usage == Use::Still || panel.dims != 2 { panel.aspect() } else { 1.0 };
        let map = [side, (side * panels.clone().map(aspect).fold(0.0, f32::max)).round()];
        let above = if panels.clone().any(|panel| !panel.title.is_empty()) { 38.0 } else { 0.0 };
        let lines = panels.map(|panel| caption_lines(panel, side).len()).max().unwrap_or(0);
        let below = if lines > 0 { 8.0 + lines as f32 * LINE } else { 0.0 };
        let across = |count: usize| match (style.columns, count) {
            (Some(columns), _) => columns.max(1),
            (None, ..=3) => 3,
            (None, _) => (count as f32).sqrt().ceil() as usize,
        };
        // Groups of several are stacked, each in one row if it is short, so that a map is above its like.
        let (columns, groups_across) = match largest {
            1 => (1, across(groups.len())),
            ..=5 if groups.len() > 1 => (style.columns.unwrap_or(largest).max(1), 1),
            _ => (across(largest), 1),
        };
        Self { alone, map, above, below, columns, groups_across }
    }

    /// From a group's top left corner to a panel's.
    fn offset(&self, column: usize, row: usize) -> Point {
        [
            column as f32 * (self.map[0] + MARGIN),
            row as f32 * (self.above + self.map[1] + self.below + MARGIN),
        ]
    }

    /// The size of a group of so many panels, without its legend.
    fn block(&self, panels: usize) -> Point {
        self.offset(panels.min(self.columns), panels.div_ceil(self.columns)).map(|side| side - MARGIN)
    }
}
