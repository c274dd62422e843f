use cauchymap::{Matrix, Values};
use fastrand::Rng;

use super::*;
use crate::{Acquisition, Channel, Column, Origin, Source, Spillover};

const ROWS: usize = 120;

fn numbers(name: &str, value: impl FnMut(usize) -> f64) -> Column {
    Column::from_numbers(name, (0..ROWS).map(value).collect::<Vec<_>>())
}

fn text(name: &str, value: impl FnMut(usize) -> String) -> Column {
    Column::from_text(name, (0..ROWS).map(value))
}

/// Uniform from `size` to twice that, different for each name.
fn measure(name: &str, size: f64) -> Column {
    let mut random = Rng::with_seed(name.bytes().fold(0, |hash, byte| fill::mix(hash ^ u64::from(byte))));
    numbers(name, |_| size * (1.0 + random.f64()))
}

fn table(columns: Vec<Column>) -> Table {
    Table::new(columns, None).unwrap()
}

fn array(rows: usize, columns: usize, value: impl FnMut(usize) -> f64) -> Table {
    let values: Vec<f64> = (0..rows * columns).map(value).collect();
    Table::new(Vec::new(), Some(Block::dense("X", values, rows, columns))).unwrap()
}

fn try_fit(table: Table, options: &PrepareOptions) -> Result<(Preparation, Prepared)> {
    Preparation::fit(table, options, &mut Runner::new(Some(2))?)
}

fn fit(table: Table) -> (Preparation, Prepared) {
    try_fit(table, &PrepareOptions::default()).unwrap()
}

fn apply(preparation: &Preparation, table: Table) -> Result<Prepared> {
    preparation.apply(table, &mut Runner::new(Some(1))?)
}

fn values(matrix: &Matrix) -> Vec<f64> {
    match matrix.values() {
        Values::F32(values) => values.iter().map(|&value| value.into()).collect(),
        Values::F64(values) => values.to_vec(),
    }
}

fn says(prepared: &Prepared, words: &str) -> bool {
    prepared.notes.iter().any(|note| note.contains(words))
}

#[test]
fn each_column_gets_its_role() {
    let pick = |words: &'static [&str]| move |row: usize| words[row * 7 % 11 % words.len()].to_owned();
    let cases = [
        (numbers("", |row| row as f64), Role::Counter),
        (numbers("customerID", |row| (row * 7919 % 1000) as f64), Role::Identifier),
        (numbers("visit", |row| (row % 6 + 1) as f64), Role::Counter),
        (numbers("Class (Species)", |row| (row * 5 % 7) as f64), Role::Label),
        (numbers("batch", |row| (row / 50) as f64), Role::Category),
        (numbers("seen", |row| (20240101 + row * 3 % 28) as f64), Role::Date),
        (numbers("Year", |row| (1990 + row * 7 % 30) as f64), Role::Date),
        (numbers("gain", |_| 2.5), Role::Constant),
        (numbers("rare", |row| if row < 9 { row as f64 / 7.0 } else { f64::NAN }), Role::Empty),
        (text("island", pick(&["North", "South"])), Role::Category),
        (text("name", |row| format!("bird {row}")), Role::Identifier),
        (text("Comments", pick(&["thin", "late"])), Role::Text),
        (text("lead", |row| if row % 4 == 0 { "n.d.".into() } else { format!("{row}.5") }), Role::Feature),
        (numbers("Number of rooms", |row| (row * row % 7) as f64), Role::Feature),
        (numbers("class size", |row| (20 + row * row % 13) as f64), Role::Feature),
        (measure("refractive index", 1.0), Role::Feature),
        (numbers("up to date", |row| (row * row % 191) as f64), Role::Feature),
        (measure("acid", 5.0), Role::Feature),
    ];
    let (columns, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    let (_, prepared) = fit(table(columns));
    for ((name, role), expected) in prepared.roles.iter().zip(expected) {
        assert_eq!(*role, expected, "{name}");
    }
    assert_eq!((prepared.matrix.columns(), prepared.table.columns.len()), (6, 12));
    assert_eq!(prepared.classes().unwrap().names.len(), 7);
}

#[test]
fn classes_at_either_end_of_a_table_with_no_header_are_its_label() {
    for at in [0, 4] {
        let mut columns: Vec<_> =
            ["a", "b", "c", "d"].map(|name| Column { name: String::new(), ..measure(name, 1.0) }).into();
        columns.insert(at, numbers("", |row| (row * row % 5) as f64));
        assert_eq!(fit(table(columns)).1.roles[at].1, Role::Label);
    }
}

#[test]
fn the_user_overrules_roles() {
    let kind = text("kind", |row| ["a", "b", "c"][row % 3].into());
    let table = table(vec![measure("x", 1.0), measure("z", 9.0), measure("age", 40.0), kind]);
    let features = |options| try_fit(table.clone(), &options).unwrap().0.features();
    let usual = PrepareOptions::default;
    assert_eq!(features(PrepareOptions { label: Some("AGE".into()), ..usual() }), ["x", "z"]);
    assert_eq!(features(PrepareOptions { features: vec!["z:kind".into()], ..usual() }), ["z", "age", "kind"]);
    let swap = PrepareOptions { include: vec!["kind".into()], exclude: vec!["x,z".into()], ..usual() };
    assert_eq!(features(swap), ["age", "kind"]);
}

#[test]
fn a_survey_counts_each_question_once() {
    let mut random = Rng::with_seed(1);
    let mut ask =
        |name: &str, answers: &[&str]| text(name, |_| answers[random.usize(..answers.len())].into());
    let mut columns: Vec<_> =
        (0..6).map(|question| ask(&format!("q{question}"), &["Yes", "yes", "No"])).collect();
    columns.push(ask("liking", &["love", "like", "hate"]));
    let (_, prepared) = fit(table(columns));
    assert_eq!(prepared.label().unwrap().name, "liking");
    assert!(
        values(&prepared.matrix)
            .chunks(12)
            .all(|row| row.chunks(2).all(|answer| answer[0] + answer[1] == 1.0))
    );
}

#[test]
fn only_columns_in_different_units_are_standardised() {
    let mut random = Rng::with_seed(2);
    let scale = |table| fit(table).0.scaling.scale;
    assert_eq!(scale(table(vec![measure("mass", 4000.0), measure("bill", 40.0)])), Scale::ZScore);
    assert_eq!(
        scale(table(vec![measure("V1", 1.0), measure("V2", 900.0), measure("V3", 9.0)])),
        Scale::ZScore
    );
    assert_eq!(scale(table(vec![measure("1960", 5.0), measure("1961", 1.0)])), Scale::None);
    assert_eq!(scale(array(ROWS, 30, |at| (random.f64() - 0.5) / (at % 30 + 1) as f64)), Scale::None);
    let ink = |at: usize| if random.usize(..200) <= at % 200 { f64::from(random.u8(..)) } else { 0.0 };
    let (pixels, prepared) = fit(array(ROWS, 200, ink));
    assert!(pixels.scaling.scale == Scale::None && prepared.matrix.columns() == 200);

    let mut embeddings = array(ROWS, 8, |at| (at as f64).sin());
    embeddings.block.as_mut().unwrap().vectors = true;
    assert_eq!(fit(embeddings).1.metric, Metric::Cosine);
}

#[test]
fn z_scores_survive_any_size_and_one_absurd_row() {
    let z_scores = |change: &dyn Fn(usize, f64) -> f64| {
        let column = |name| numbers(name, |row| change(row, measure(name, 1.0).numbers().unwrap().get(row)));
        values(&fit(table(vec![column("a"), column("b")])).1.matrix)
    };
    let plain = z_scores(&|_, value| value);
    let (sum, squares) =
        plain.iter().step_by(2).fold((0.0, 0.0), |(sum, squares), z| (sum + z, squares + z * z));
    assert!(sum.abs() < 1e-4 && (squares / ROWS as f64 - 1.0).abs() < 1e-6);
    let changes: [&dyn Fn(usize, f64) -> f64; 4] =
        [&|_, v| v * 1e-200, &|_, v| v * 1e200, &|_, v| v + 1e6, &|row, v| if row == 0 { 1e30 } else { v }];
    for change in changes {
        assert!(z_scores(change).iter().zip(&plain).skip(2).all(|(a, b)| (a - b).abs() < 0.03));
    }
}

#[test]
fn rows_do_not_cluster_by_what_they_lack() {
    // Noise, in which every third row lacks half of the columns: a third of their nearest rows should too.
    let lacking_neighbors = |fill| {
        let mut random = Rng::with_seed(3);
        let noise =
            array(600, 20, |at| if at / 20 % 3 == 0 && at % 20 < 10 { f64::NAN } else { random.f64() });
        let filled = values(
            &try_fit(noise, &PrepareOptions { fill: Some(fill), ..Default::default() }).unwrap().1.matrix,
        );
        let distance = |a: usize, b: usize| {
            (0..20).map(|at| (filled[a * 20 + at] - filled[b * 20 + at]).powi(2)).sum::<f64>()
        };
        let nearest = |row: usize| {
            (0..600).filter(|&other| other != row).min_by_key(|&other| distance(row, other).to_bits())
        };
        (0..600).step_by(3).filter(|&row| nearest(row).unwrap() % 3 == 0).count() as f64 / 200.0
    };
    assert!(lacking_neighbors(Fill::Mean) > 0.95);
    assert!(lacking_neighbors(Fill::Neighbors) < 0.45);
}

fn with_gaps() -> Table {
    let holed = |name, size, gap: fn(usize) -> Option<f64>| {
        let whole = measure(name, size);
        numbers(
            name,
            |row| if row == 7 { f64::NAN } else { gap(row).unwrap_or(whole.numbers().unwrap().get(row)) },
        )
    };
    table(vec![
        holed("depth", 20.0, |row| (row % 10 == 3).then_some(-999.0)),
        holed("mass", 4000.0, |row| (row % 10 == 4).then_some(f64::NAN)),
        holed("bill", 40.0, |_| None),
    ])
}

#[test]
fn codes_are_caught_and_an_empty_row_keeps_its_place() {
    let (_, prepared) = fit(with_gaps());
    assert!(
        says(&prepared, "-999 in depth") && says(&prepared, "24 values in 24 rows"),
        "{:?}",
        prepared.notes
    );
    assert!(values(&prepared.matrix).iter().all(|z| z.abs() < 2.0));
    let restored = prepared.restore_rows(&[1; ROWS - 1], 1, 0);
    assert_eq!((restored.len(), restored[7], restored.iter().sum::<usize>()), (ROWS, 0, ROWS - 1));
    let kept = try_fit(with_gaps(), &PrepareOptions { missing: vec!["none".into()], ..Default::default() })
        .unwrap()
        .1;
    assert!(says(&kept, "12 values in 12 rows"));
}

#[test]
fn a_row_alone_is_prepared_as_it_was_among_the_rest() {
    for scale in [Scale::None, Scale::ZScore, Scale::MinMax, Scale::Log, Scale::Arcsinh] {
        let (preparation, prepared) =
            try_fit(with_gaps(), &PrepareOptions { scale: Some(scale), ..Default::default() }).unwrap();
        let whole = with_gaps();
        for (row, expected) in prepared.mapped_rows().zip(values(&prepared.matrix).chunks(3)).take(20) {
            let one =
                |c: &Column| Column::from_numbers(c.name.to_uppercase(), vec![c.numbers().unwrap().get(row)]);
            let alone = apply(&preparation, table(whole.columns.iter().rev().map(one).collect())).unwrap();
            assert_eq!(values(&alone.matrix), expected, "{scale}, row {row}");
        }
    }
}

#[test]
fn unusable_input_names_its_place_and_remedy() {
    let error = |table| try_fit(table, &PrepareOptions::default()).unwrap_err().to_string();
    let infinite = error(table(vec![measure("a", 1.0), numbers("b", |row| 1.0 / (row as f64 - 4.0))]));
    assert!(infinite.contains("row 5, column `b`") && infinite.contains("--missing inf"), "{infinite}");
    let nan = error(array(9, 3, |at| if at == 7 { f64::NAN } else { at as f64 }));
    assert!(nan.contains("row 3, column 2") && nan.contains("--fill"), "{nan}");
    assert!(error(table(vec![text("name", |row| format!("n{row}"))])).contains("--features"));
    let lacking = apply(&fit(with_gaps()).0, table(vec![measure("mass", 1.0)])).unwrap_err().to_string();
    assert!(lacking.contains("depth, bill"), "{lacking}");
}

#[test]
fn counts_lose_their_depth_and_keep_their_variable_genes() {
    // Genes 0 to 9 are on in odd cells only. Each cell's counts are multiplied by its depth.
    let cells = |depth: fn(usize) -> usize| {
        let mut random = Rng::with_seed(4);
        let count = |at: usize| {
            let (cell, gene) = (at / 150, at % 150);
            let count = match gene {
                0..10 => cell % 2 * 4,
                149 => 200,
                _ => random.usize(1..=3),
            };
            (depth(cell) * count) as f64
        };
        let mut table = array(ROWS, 150, count);
        table.block.as_mut().unwrap().column_names = (0..150).map(|gene| format!("g{gene}")).collect();
        Table { origin: Origin::SingleCell, ..table }
    };
    let options = PrepareOptions { genes: Some(30), components: Some(3), ..Default::default() };
    let (preparation, prepared) = try_fit(cells(|cell| cell % 5 + 1), &options).unwrap();
    let scores = values(&prepared.matrix);
    assert!(
        scores.chunks(6).all(|pair| pair[3] - pair[0] > 2.0),
        "the first component tells the kinds apart"
    );
    let even = values(&apply(&preparation, cells(|_| 1)).unwrap().matrix);
    assert!(even.iter().zip(&scores).all(|(a, b)| (a - b).abs() < 1e-4));
}

#[test]
fn cytometry_undoes_amplifiers_and_spillover() {
    // The dyes' true values are `a` and `b`. A fifth of the first is seen in the second detector, which is logarithmic.
    let (a, b) =
        (|row: usize| (row * row % 97 * 100) as f64 + 0.5, |row: usize| (row * 31 % 89 * 50) as f64 + 1.0);
    let columns = vec![
        measure("Time", 1.0),
        measure("FSC-A", 1e4),
        numbers("FITC-A", |row| 2.0 * a(row)),
        measure("FITC-H", 1e3),
        numbers("PE-A", |row| (b(row) + 0.2 * a(row)).log10() * 256.0),
    ];
    let channel = |column: &Column| {
        let (decades, gain, range) = match &*column.name {
            "PE-A" => (4.0, 1.0, 1024.0),
            _ => (0.0, 2.0, 262_144.0),
        };
        Channel { name: column.name.clone(), range, decades, offset: 1.0, gain, ..Channel::default() }
    };
    let file = Acquisition {
        channels: columns.iter().map(channel).collect(),
        spillover: Some(Spillover {
            channels: vec!["FITC-A".into(), "PE-A".into()],
            values: vec![1.0, 0.2, 0.0, 1.0],
        }),
        ..Acquisition::default()
    };
    let sources = vec![Source { rows: 0..ROWS, ..Source::default() }];
    let (preparation, prepared) =
        fit(Table { origin: Origin::Cytometry(vec![file]), sources, ..table(columns) });
    assert_eq!(preparation.features(), ["FITC-A", "PE-A"]);
    let expected = (0..ROWS).flat_map(|row| [a(row), b(row)]).map(|value| (value / 150.0).asinh());
    assert!(
        values(&prepared.matrix)
            .into_iter()
            .zip(expected)
            .all(|(found, expected)| (found - expected).abs() < 1e-5)
    );

    let (transformed, _) = fit(table(vec![
        measure("FSC-A", 1e4),
        measure("SSC-A", 1e4),
        measure("CD3", 3.0),
        measure("CD4", 2.0),
    ]));
    assert_eq!((transformed.features().len(), transformed.scaling.scale), (2, Scale::None));
}

#[test]
fn a_list_of_edges_becomes_a_square_matrix() {
    let ends = [("from", ["a", "b", "b"]), ("to", ["b", "c", "a"])]
        .map(|(name, ends)| Column::from_text(name, ends));
    let edges = table([ends.to_vec(), vec![Column::from_numbers("weight", vec![1.0, 2.0, 3.0])]].concat());
    let (_, prepared) =
        try_fit(edges, &PrepareOptions { graph: Some(Graph::Affinities), ..Default::default() }).unwrap();
    assert_eq!(
        prepared.matrix,
        Matrix::sparse(vec![0, 1, 3, 4], vec![1, 0, 2, 1], vec![1.0, 3.0, 2.0, 2.0], 3).unwrap()
    );
}

#[test]
fn a_cancelled_table_is_neither_fitted_nor_prepared() {
    let table = table(vec![measure("mass", 3000.0), measure("bill", 40.0)]);
    let cancelled = Table { cancel: Some(std::sync::Arc::new(true.into())), ..table.clone() };
    let fitting = try_fit(cancelled.clone(), &PrepareOptions::default()).map(drop);
    for outcome in [fitting, apply(&fit(table).0, cancelled).map(drop)] {
        std::assert_matches!(outcome, Err(crate::Error::Core(cauchymap::Error::Cancelled)));
    }
}
