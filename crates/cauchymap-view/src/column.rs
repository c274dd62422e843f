//! A column as its distinct texts and a code for each row, with the colours that a picture would give it.

use std::cmp::Reverse;
use std::collections::HashMap;

use cauchymap_io::{Column, is_missing};
use cauchymap_plot::{Class, Colors, GREY, Key, Rgb};
use serde_json::{Value, json};

use crate::coloring::Coloring;
use crate::pack::Arrays;

/// Past this many rows, a column of names is not offered as colours.
const MOST_NAMES_TO_COLOR: usize = 200;

#[derive(Debug, Clone)]
pub(crate) struct Packed {
    pub name: String,
    /// Whether it tells the rows apart.
    pub names_rows: bool,
    pub header: Value,
}

pub(crate) fn hex([red, green, blue]: Rgb) -> u32 {
    u32::from_be_bytes([0, red, green, blue])
}

/// The classes that have a colour of their own, in the legend's order.
pub(crate) fn colored(key: &Key) -> impl Iterator<Item = &Class> {
    let classes = if let Key::Classes(classes) = key { &classes[..] } else { &[] };
    classes.iter().filter(|class| class.color != GREY)
}

/// `role` is `result`, `annotation` or `feature`. Without `colors`, the column gets the usual ones.
pub(crate) fn pack(
    column: &Column,
    role: &str,
    is_label: bool,
    colors: Option<Colors>,
    arrays: &mut Arrays,
) -> Packed {
    let spelled = column.spelled();
    let (mut code_of, mut first_rows) = (HashMap::new(), Vec::new());
    let encode = |(row, text)| {
        *code_of.entry(text).or_insert_with(|| {
            first_rows.push(row);
            first_rows.len() as u32 - 1
        })
    };
    let codes: Vec<u32> = spelled.iter().enumerate().map(encode).collect();
    let texts: Vec<&str> = first_rows.iter().map(|&row| spelled.get(row)).collect();
    let mut header =
        json!({ "name": column.name, "role": role, "texts": texts, "codes": arrays.codes(&codes) });

    // Names may repeat now and then.
    let all_differ = texts.len() * 10 > codes.len() * 9;
    let colors = colors.or_else(|| match Coloring::usual(column, is_label) {
        Coloring::Classes if all_differ && codes.len() > MOST_NAMES_TO_COLOR => None,
        usual => Some(usual.of(column)),
    });
    match (colors.as_ref().map(Colors::key), column.numbers()) {
        (Some(Key::Range { ends, knee, .. }), Some(values)) => {
            // The page reads the numbers from the texts, unless they are spelled in some other way, as `1,5` is.
            let distinct: Vec<f64> = first_rows.iter().map(|&row| values.get(row)).collect();
            let is_plain = |(text, &value): (&&str, &f64)| match text.trim().parse::<f64>() {
                Ok(read) => read as f32 == value as f32 || (read.is_nan() && value.is_nan()),
                Err(_) => is_missing(text),
            };
            let values = (!texts.iter().zip(&distinct).all(is_plain)).then(|| arrays.doubles(&distinct));
            header["range"] = json!({ "ends": ends, "knee": knee, "values": values });
        }
        (Some(key), _) => {
            let names: Vec<_> = first_rows.iter().map(|&row| spelled.value(row)).collect();
            header["classes"] = classes(&names, &codes, key, arrays);
        }
        (None, _) => {}
    }
    let names_rows = column.names_rows || (all_differ && column.numbers().is_none() && role == "annotation");
    Packed { name: column.name.clone(), names_rows, header }
}

/// The class of each distinct text: first those with a colour, then the rarer ones by size, then "no value".
fn classes(names: &[Option<&str>], codes: &[u32], key: &Key, arrays: &mut Arrays) -> Value {
    let mut class_of: HashMap<Option<&str>, u32> =
        colored(key).map(|class| Some(&*class.name)).zip(0..).collect();
    let mut sizes = vec![0; names.len()];
    codes.iter().for_each(|&code| sizes[code as usize] += 1);
    let mut order: Vec<usize> = (0..names.len()).collect();
    order.sort_by_key(|&code| (names[code].is_none(), Reverse(sizes[code])));
    for code in order {
        let next = class_of.len() as u32;
        class_of.entry(names[code]).or_insert(next);
    }
    json!({
        "of": arrays.codes(&names.iter().map(|name| class_of[name]).collect::<Vec<_>>()),
        "count": class_of.len(),
        "colors": colored(key).map(|class| hex(class.color)).collect::<Vec<_>>(),
        "missing": class_of.get(&None),
    })
}
