use cauchymap::{Input, Options, Runner};

use super::*;
use crate::{Block, Column, PrepareOptions, Recipe, Table};

/// Two kinds of row, with two measurements in different units and one gap.
fn table() -> Table {
    let mass = (0..20)
        .map(|row| if row == 3 { f64::NAN } else { f64::from(3000 + row / 10 * 2000 + row * row % 17 * 9) });
    let bill = (0..20).map(|row| f64::from(380 + row / 10 * 100 + row * 7 % 11) / 10.0);
    let columns = vec![
        Column::from_numbers("mass", mass.collect::<Vec<_>>()),
        Column::from_numbers("bill", bill.collect::<Vec<_>>()),
        Column::from_text("species", (0..20).map(|row| ["small", "large"][row / 10])),
    ];
    Table::new(columns, None).unwrap()
}

fn fitted(table: Table, prepare: &PrepareOptions, options: &Options) -> SavedModel {
    let runner = &mut Runner::new(Some(2)).unwrap();
    let (preparation, prepared) = Preparation::fit(table, prepare, runner).unwrap();
    let map = cauchymap::fit(Input::Features(&prepared.matrix), options, runner).unwrap();
    SavedModel::fitted(&map, preparation, &prepared).unwrap()
}

fn place(saved: &SavedModel, table: Table) -> Placed {
    saved.place(table, &mut Runner::new(Some(2)).unwrap()).unwrap()
}

#[test]
fn every_kind_of_model_comes_back_the_same() {
    let mut random = fastrand::Rng::with_seed(1);
    let counts: Vec<f32> = (0..40 * 30).map(|_| f32::from(random.u8(..9).saturating_sub(4))).collect();
    let counts = Table::new(Vec::new(), Some(Block::dense("X", counts, 40, 30))).unwrap();
    let genes = |components| PrepareOptions {
        recipe: Some(Recipe::Counts),
        components: Some(components),
        ..Default::default()
    };
    let cases = [
        (table(), PrepareOptions::default(), Options::default()),
        (counts.clone(), genes(5), Options { pca: Some(3), dims: 3, ..Options::default() }),
        (counts, genes(100), Options { metric: cauchymap::Metric::Cosine, dims: 1, ..Options::default() }),
    ];
    for (table, prepare, options) in cases {
        let saved = fitted(table.clone(), &prepare, &options);
        let bytes = saved.to_bytes().unwrap();
        let loaded = SavedModel::from_bytes(&bytes).unwrap();
        assert_eq!(loaded.model.parts(), saved.model.parts());
        assert_eq!(loaded.to_bytes().unwrap(), bytes);
        assert_eq!(place(&loaded, table).coordinates, saved.model.parts().coordinates);
    }
}

const VERSION_1: &[u8] = include_bytes!("version-1.cauchymap");

#[test]
fn a_file_of_version_1_still_places_rows() {
    let saved = SavedModel::from_bytes(VERSION_1).unwrap();
    let placed = place(&saved, table());
    assert_eq!(placed.coordinates, saved.model.parts().coordinates);
    assert_eq!(saved.classes[placed.labels.unwrap()[15].unwrap() as usize], "large");
}

#[test]
fn any_flipped_byte_or_lost_end_is_an_error() {
    for at in 0..VERSION_1.len() {
        let mut flipped = VERSION_1.to_vec();
        flipped[at] ^= 0x10;
        for bytes in [&flipped, &VERSION_1[..at]] {
            let error = SavedModel::from_bytes(bytes).err().expect("damage is noticed").to_string();
            assert!(error.contains("damaged"), "{at}: {error}");
        }
    }
}

/// The file with one text replaced, and a checksum to match.
fn edited(old: &str, new: &str) -> Vec<u8> {
    let mut bytes = VERSION_1.to_vec();
    let at = bytes.windows(old.len()).position(|window| window == old.as_bytes()).unwrap();
    bytes[at..at + old.len()].copy_from_slice(new.as_bytes());
    let (body, checksum) = bytes.split_last_chunk_mut().unwrap();
    *checksum = crc32fast::hash(body).to_le_bytes();
    bytes
}

#[test]
fn a_newer_version_and_parts_that_disagree_are_errors() {
    let error = |old, new| SavedModel::from_bytes(&edited(old, new)).err().unwrap().to_string();
    assert!(error("_model\":\"1", "_model\":\"2").contains("upgrade cauchymap"));
    assert!(error("\"count\":2", "\"count\":3").contains("does not give the model's 2 columns"));
    assert!(error("\"small\",\"large\"", "\"small___large\"").contains("has no name"));
}
