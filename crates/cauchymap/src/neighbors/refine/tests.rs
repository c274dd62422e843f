use super::*;
use crate::Options;
use crate::sampling::normal;

const ROWS: usize = 10_800;
const COLUMNS: usize = 32;

/// Clouds that overlap, so that a search has something to miss.
fn clouds() -> Vec<f32> {
    let value = |at: usize| normal(1, at) + normal(2, at / COLUMNS % 12 * COLUMNS + at % COLUMNS);
    (0..ROWS * COLUMNS).map(value).collect()
}

fn plan(data: &Matrix, neighbors: usize) -> Plan {
    Plan { neighbors, ..Options::default().plan(Input::Features(data)).unwrap() }
}

/// The share of a row's `count` nearest rows that its list holds, by a plain comparison with every row.
fn recall(values: &[f32], lists: &Matrix, row: usize, count: usize) -> f64 {
    let at = |row: usize| &values[row * COLUMNS..][..COLUMNS];
    let square = |other: u32| at(row).iter().zip(at(other as usize)).map(|(a, b)| (a - b) * (a - b)).sum();
    let mut squares: Vec<f32> = (0..ROWS as u32).map(square).collect();
    let farthest = *squares.select_nth_unstable_by(count, f32::total_cmp).1 * 1.00001;
    let is_true = |other: &&u32| **other as usize != row && square(**other) <= farthest;
    lists.indices(row).iter().filter(is_true).count() as f64 / count as f64
}

#[test]
fn lists_go_from_rough_to_the_recall_asked_for_and_exact_rows_stay_exact() {
    let (values, runner) = (clouds(), &mut Runner::new(Some(2)).unwrap());
    let data = Matrix::dense(&values[..], ROWS, COLUMNS).unwrap();
    let mut refinement = Refinement::begin(&data, &plan(&data, 30), runner).unwrap();
    assert!(refinement.precision() == [Precision::Rough; ROWS]);
    assert!((0.3..0.47).contains(&refinement.neighbors(runner).unwrap().recall()));

    let chosen: Vec<u32> = (0..ROWS as u32).step_by(54).collect();
    refinement.make_exact(&chosen, runner).unwrap();
    for stop in [0, 4000, ROWS] {
        refinement.search_to(stop, runner).unwrap();
        let (lists, precision) =
            (refinement.neighbors(runner).unwrap().distances().unwrap(), refinement.precision());
        let exact = (0..ROWS as u32).filter(|&row| precision[row as usize] == Precision::Exact);
        assert_eq!(exact.collect::<Vec<_>>(), chosen);
        assert!(chosen.iter().all(|&row| recall(&values, &lists, row as usize, 30) == 1.0));
        assert!((0..ROWS).all(|row| (lists.indices(row).len() < 30) == (precision[row] == Precision::Rough)));
    }
    let lists = refinement.neighbors(runner).unwrap().distances().unwrap();
    let found = (1..ROWS).step_by(54).map(|row| recall(&values, &lists, row, 30)).sum::<f64>() / 200.0;
    assert!((0.9..1.0).contains(&found), "{found}");
    assert!((found - refinement.neighbors(runner).unwrap().recall()).abs() < 0.03);
    assert!(refinement.make_exact(&[ROWS as u32], runner).is_err());
}

#[test]
fn a_finished_search_gives_the_affinities_of_a_plain_one() {
    let (data, runner) =
        (Matrix::dense(clouds(), ROWS, COLUMNS).unwrap(), &mut Runner::new(Some(2)).unwrap());
    let input = Input::Features(&data);
    let plan = Options { perplexity: vec![20.0, 300.0], ..Options::default() }.plan(input).unwrap();
    let mut refinement = Refinement::begin(&data, &plan, runner).unwrap();
    assert_eq!(refinement.affinities(&data, &plan, runner).unwrap().perplexity(), Some(MOST_ROUGH as f64));
    refinement.search_to(ROWS, runner).unwrap();
    let refined = refinement.affinities(&data, &plan, runner).unwrap();
    let plain =
        Affinities::calibrate(Neighbors::search(input, &plan, runner).unwrap(), &plan, runner).unwrap();
    assert!(refined.far_edges > 0 && refined.graph.ends == plain.graph.ends);
    assert!(refined.graph.values == plain.graph.values);
}

#[test]
fn longer_lists_replace_those_at_hand_wherever_the_search_stops() {
    let data = Matrix::dense(clouds(), ROWS, COLUMNS).unwrap();
    let lengthened = |stops: &[usize], threads| {
        let runner = &mut Runner::new(Some(threads)).unwrap();
        let mut refinement = Refinement::begin(&data, &plan(&data, 15), runner).unwrap();
        refinement.search_to(ROWS, runner).unwrap();
        let before = refinement.neighbors(runner).unwrap().distances().unwrap();
        assert!(!refinement.lengthen(&plan(&data, 10), runner).unwrap());
        assert!(refinement.lengthen(&plan(&data, 40), runner).unwrap());
        assert!(refinement.neighbors(runner).unwrap().distances().unwrap() == before);
        stops.iter().for_each(|&stop| refinement.search_to(stop, runner).unwrap());
        assert!(refinement.neighbors(runner).unwrap().recall() > 0.9);
        refinement.neighbors(runner).unwrap().distances().unwrap()
    };
    let whole = lengthened(&[ROWS], 1);
    assert_eq!(whole.stored(), ROWS * 40);
    assert!(whole == lengthened(&[1, 2, 3333, usize::MAX], 3));
}
