//! The flags of a picture, and the picture that they describe.

use cauchymap_io::{Cells, Column, Error, Prepared, Result, Role, Table};
use cauchymap_plot::{Colors, Panel, Scene, Style};
use cauchymap_view::Coloring;
use clap::{Args, ValueEnum};
use serde_json::json;

use crate::account::Account;
use crate::coloring;
use crate::job::Job;
use crate::page::{Kept, Source};
use crate::verdict::Verdict;

/// A table of up to this many rows has its names on the points unasked.
const FEW_ROWS: usize = 60;
/// The columns of a full report, which may colour a picture.
const FINDINGS: [&str; 2] = ["trust", "island"];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum ColorAs {
    Classes,
    Numbers,
}

#[derive(Args)]
#[command(next_help_heading = "The picture")]
pub struct Drawing {
    /// A column, a gene, trust or island; it moves no point. May be repeated [default: the label]
    #[arg(long, value_name = "COLUMN", alias = "colour")]
    color: Vec<String>,
    /// What the colours' values are [default: classes, if they are text or a few whole numbers]
    #[arg(long, value_name = "KIND", alias = "colour-as")]
    color_as: Option<ColorAs>,
    /// The classes from lowest to highest, to colour them along a scale
    #[arg(long, value_name = "CLASS,...", value_delimiter = ',', alias = "colour-order", requires = "color")]
    #[arg(value_parser = |class: &str| Ok::<_, String>(class.trim().to_owned()))]
    color_order: Vec<String>,
    /// The column to write beside the points, or none [default: the rows' names, up to 60 rows]
    #[arg(long, value_name = "COLUMN")]
    names: Option<String>,
    /// The line at the top [default: the input's name and rows]
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// The picture's width
    #[arg(long, value_name = "PIXELS")]
    width: Option<usize>,
    /// A factor on the size that suits the number of rows
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0)]
    point_size: f32,
    /// The panels in a row
    #[arg(long, value_name = "N")]
    panel_columns: Option<std::num::NonZero<usize>>,
    /// Do not name the classes on the map
    #[arg(long)]
    no_tags: bool,
    /// Leave out the figures under each map
    #[arg(long)]
    no_captions: bool,
}

/// The columns that the flags name, copied before the features leave the table.
pub struct Choice<'a> {
    drawing: &'a Drawing,
    paints: Vec<Paint>,
    names: Option<Column>,
}

enum Paint {
    Column(Box<Column>),
    Finding(&'static str),
}

/// A map to show, with a row for each of the table's.
#[derive(Clone, Default)]
pub struct View {
    pub title: String,
    pub caption: String,
    pub points: Vec<f32>,
    /// The columns of its full report, if it has one.
    pub findings: Vec<Column>,
}

impl View {
    /// A finished map of the matrix's rows, with its figures.
    pub fn new(coordinates: &[f32], dims: usize, verdict: &Verdict, prepared: &Prepared) -> Self {
        let mut caption = verdict.caption();
        if let Some(islands) = verdict.report.as_ref().map(|report| &report.islands) {
            let supported = islands.iter().filter(|island| island.supported).count();
            caption += &format!(" · supported islands {supported} of {}", islands.len());
        }
        let points = prepared.restore_rows(coordinates, dims, f32::NAN);
        Self { title: String::new(), caption, points, findings: verdict.columns(prepared) }
    }
}

/// What it takes to draw maps, but for their coordinates.
pub struct Figure {
    pub style: Style,
    /// For each `--color`, the colours of all maps or of each.
    pub colorings: Vec<Vec<Colors>>,
    dims: usize,
    captions: bool,
    /// The label's name, where a reader would take the captions' accuracy to be that of the colours.
    other_label: Option<String>,
}

impl Drawing {
    fn style(&self) -> Style {
        let (columns, point_size) = (self.panel_columns.map(usize::from), self.point_size);
        Style { tags: !self.no_tags, point_size, columns, width: self.width, ..Style::default() }
    }

    /// Refuses, before any work, a picture of this many maps that could not be drawn.
    pub fn check(&self, maps: usize) -> Result<()> {
        self.style()
            .problem(maps * self.color.len().max(1))
            .map_or(Ok(()), |problem| Err(Error::Usage(problem)))
    }

    /// The columns to read, which may be genes.
    pub fn wanted(&self) -> impl Iterator<Item = String> {
        self.color.iter().chain(&self.names).cloned()
    }

    /// Whether `--color-order` is about this column.
    fn orders(&self, column: &Column) -> bool {
        !self.color_order.is_empty() && {
            let texts = column.spelled();
            self.color_order.iter().all(|class| texts.iter().any(|text| text.trim() == class))
        }
    }

    /// A column of the table comes before a finding of the same name.
    pub fn choose(&self, table: &Table) -> Result<Choice<'_>> {
        let paint = |name: &String| match FINDINGS.into_iter().find(|finding| finding == name) {
            Some(finding) if table.position(name).is_none() => Ok(Paint::Finding(finding)),
            _ => coloring::copied(table, name, "--color").map(|column| Paint::Column(column.into())),
        };
        let paints: Vec<Paint> = self.color.iter().map(paint).collect::<Result<_>>()?;
        for column in paints.iter().filter_map(Paint::column) {
            if self.color_as == Some(ColorAs::Numbers) && column.numbers().is_none() {
                let name = &column.name;
                return Err(Error::Data(format!("`{name}` holds text, not numbers; leave out --color-as")));
            }
        }
        if !self.color_order.is_empty() && !paints.iter().filter_map(Paint::column).any(|c| self.orders(c)) {
            let order = self.color_order.join(", ");
            return Err(Error::Data(format!(
                "no --color column has all the classes {order}; spell them in --color-order as the file does"
            )));
        }
        let names = self.names.as_ref().filter(|&name| name != "none");
        let names = names.map(|name| coloring::copied(table, name, "--names")).transpose()?;
        Ok(Choice { drawing: self, paints, names })
    }
}

impl Paint {
    fn column(&self) -> Option<&Column> {
        if let Self::Column(column) = self { Some(column) } else { None }
    }
}

impl Choice<'_> {
    /// Whether a colour comes from the full report.
    pub fn needs_report(&self) -> bool {
        self.paints.iter().any(|paint| paint.column().is_none())
    }

    pub fn colors_by_island(&self) -> bool {
        self.paints.iter().any(|paint| matches!(paint, Paint::Finding("island")))
    }

    /// A page that opens in the figure's first colours.
    pub fn page<'a>(
        &'a self,
        figure: &'a Figure,
        job: &'a Job,
        kept: &'a Kept,
        results: &'a [Column],
    ) -> Source<'a> {
        let first = self.paints.first();
        let colors = figure.colorings.first().filter(|_| !matches!(first, Some(Paint::Finding(_))));
        Source {
            title: &figure.style.title,
            preparation: &job.preparation,
            prepared: &job.prepared,
            kept,
            color: first.and_then(Paint::column),
            color_name: self.drawing.color.first().map(String::as_str),
            colors: colors.map(|colors| &colors[0]),
            names: self.names.as_ref(),
            results,
        }
    }

    /// Says what colours the picture.
    pub fn tell(&self, job: &Job, account: &mut Account) {
        let mut names: Vec<&str> = (self.paints.iter())
            .map(|paint| match paint {
                Paint::Column(column) => column.name.as_str(),
                Paint::Finding(name) => name,
            })
            .collect();
        names.extend(job.prepared.label().filter(|_| names.is_empty()).map(|label| label.name.as_str()));
        let features = if job.prepared.graph.is_none() { job.preparation.features() } else { Vec::new() };
        for name in &names {
            let caution = match features.iter().any(|feature| feature == name) {
                true => ", a feature: the map was drawn from it, so the two are bound to agree",
                false => "",
            };
            account.tell(format!("colour: {name}{caution} (--color)"));
        }
        if let Some(first) = names.first() {
            account.record(json!({ "color": first }));
        }
    }

    /// The figure of these maps. Where only one has findings, they colour all.
    pub fn figure(&self, views: &[View], dims: usize, title: String, prepared: &Prepared) -> Figure {
        let (drawing, label) = (self.drawing, prepared.label());
        let of_column = |column: &Column| {
            let is_label = label.is_some_and(|label| label.name == column.name);
            let coloring = match drawing.color_as {
                _ if drawing.orders(column) => Coloring::Ranks(&drawing.color_order),
                Some(ColorAs::Classes) => Coloring::Classes,
                Some(ColorAs::Numbers) => Coloring::Numbers,
                None => Coloring::usual(column, is_label),
            };
            coloring.of(column)
        };
        let colors = |(paint, typed): (&Paint, &String)| match paint {
            // A stain says more than its channel's name.
            Paint::Column(column) if column.name.to_lowercase() != typed.trim().to_lowercase() => {
                vec![of_column(column).titled(format!("{typed} · {}", column.name))]
            }
            Paint::Column(column) => vec![of_column(column)],
            Paint::Finding(name) => {
                let findings = views.iter().flat_map(|view| &view.findings);
                findings.filter(|column| column.name == *name).map(coloring::of_finding).collect()
            }
        };
        let mut colorings: Vec<Vec<Colors>> = self.paints.iter().zip(&drawing.color).map(colors).collect();
        colorings.extend(label.filter(|_| self.paints.is_empty()).map(|label| vec![of_column(label)]));
        colorings.retain(|colors| !colors.is_empty());

        let unasked = || evident_names(prepared).filter(|_| drawing.names.is_none());
        let names = self.names.as_ref().or_else(unasked).map_or_default(|column| {
            let texts = column.spelled();
            (0..texts.len()).map(|row| texts.value(row).unwrap_or("").to_owned()).collect()
        });
        let style = Style { title: drawing.title.clone().unwrap_or(title), names, ..drawing.style() };
        let is_other =
            |name: &&String| self.paints.iter().filter_map(Paint::column).any(|c| c.name != **name);
        let other_label = label.map(|label| &label.name).filter(is_other).cloned();
        Figure { style, colorings, dims, captions: !drawing.no_captions, other_label }
    }
}

/// The first identifier of a small table that is more than a number.
fn evident_names(prepared: &Prepared) -> Option<&Column> {
    let identifies = |column: &&Column| {
        let role = || prepared.roles.iter().find(|(name, _)| *name == column.name).map(|(_, role)| *role);
        matches!(column.cells, Cells::Text(_)) && (column.names_rows || role() == Some(Role::Identifier))
    };
    prepared.table.columns.iter().take_while(|_| prepared.table.rows <= FEW_ROWS).find(identifies)
}

impl Figure {
    fn panels<'a>(&self, views: &'a [View]) -> Vec<Panel<'a>> {
        let panel = |view: &'a View| {
            let caption = match &self.other_label {
                _ if !self.captions => String::new(),
                Some(label) => view.caption.replacen("accuracy", &format!("accuracy ({label})"), 1),
                None => view.caption.clone(),
            };
            Panel { title: view.title.clone(), caption, ..Panel::new(&view.points, self.dims, None) }
        };
        views.iter().map(panel).collect()
    }

    /// The maps side by side.
    pub fn scene(&self, views: &[View]) -> Scene {
        Scene::of(&Panel::in_colors(&self.panels(views), &self.colorings), &self.style)
    }

    /// The maps one after another. Call it inside a pool.
    pub fn gif(&self, views: &[View]) -> Vec<u8> {
        cauchymap_plot::gif(&Panel::in_colors(&self.panels(views), &self.colorings), &self.style)
    }

    /// The figure for every `step`th row.
    pub fn thinned(&self, step: usize) -> Self {
        let thinned = |group: &Vec<Colors>| group.iter().map(|colors| colors.thinned(step)).collect();
        let names = self.style.names.iter().step_by(step).cloned().collect();
        let style = Style { names, title: self.style.title.clone(), ..self.style };
        Self {
            style,
            colorings: self.colorings.iter().map(thinned).collect(),
            other_label: self.other_label.clone(),
            ..*self
        }
    }
}
