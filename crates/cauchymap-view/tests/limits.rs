//! What a page leaves out or refuses. What it shows is tested in a browser, in `web/tests`.

use cauchymap_io::{Block, Column, Sparsity};
use cauchymap_view::{Findings, Page, Panel};

fn page_of(rows: usize) -> Page {
    let (line, nearest): (Vec<f32>, Vec<u32>) = (0..rows).map(|row| (row as f32, (row ^ 1) as u32)).unzip();
    let findings = Findings { trust: &vec![1.0; rows], nearest: &nearest, islands: Vec::new() };
    let mut page = Page::new("", rows, &[]).unwrap();
    page.add_map(Panel { coordinates: &line, findings: Some(&findings), ..Panel::default() }).unwrap();
    page
}

#[test]
fn neighbours_are_left_out_past_their_limit() {
    let most = Page::MOST_ROWS_WITH_NEIGHBORS;
    assert!(page_of(most).contents().contains("its neighbours"));
    assert!(page_of(most + 2).contents().ends_with("It leaves out the neighbours (over 250,000 rows)."));
}

#[test]
fn features_are_left_out_past_their_limit() {
    let sparsity = Some(Sparsity { offsets: vec![0; 3], indices: Vec::new() });
    let wide = Block { rows: 2, columns: Page::MOST_FEATURE_VALUES + 1, sparsity, ..Block::default() };
    let mut page = page_of(2);
    page.add_features(Some(&wide)).unwrap();
    assert!(page.contents().ends_with("the feature values (over 20 million values)."));
    assert!(!page.has("feature 1"));
}

#[test]
fn parts_that_do_not_fit_are_refused() {
    assert!(Page::new("", Page::MOST_ROWS + 1, &[]).is_err());
    assert!(Page::new("", 2, &[]).unwrap().html().is_err());
    let mut page = page_of(2);
    assert!(page.add_map(Panel { coordinates: &[0.0; 3], ..Panel::default() }).is_err());
    let error = page.add_column(&Column::from_text("kind", ["a"]), false).unwrap_err();
    assert_eq!(error.to_string(), "`kind` has 1 rows and the map has 2; give a value for each row");
}
