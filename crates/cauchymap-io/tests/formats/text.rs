//! Delimited text as people save it.

use cauchymap_io::ReadOptions;

use crate::*;

const CLEAN: &str = "name:ash,élan,oak x=1.5,NaN,-1234.5 y=10,20,30";

#[test]
fn one_table_saved_in_many_ways_reads_alike() {
    let body = "ash,1.5,10\nélan,,20\noak,-1234.5,30\n";
    let clean = format!("name,x,y\n{body}");
    let texts = [
        clean.replace(',', "\t"),
        clean.replace(',', "|"),
        clean.replace(',', ", "),
        clean.replace(',', ";").replace('.', ","),
        clean.replace('\n', "\r"),
        clean.replace('\n', ",\r\n"),
        clean.replace('\n', "\n\n"),
        clean.replace(",,", ",#N/A,"),
        clean.replace(",,", ",-,"),
        clean.replace("-1234.5", "\"(1,234.5)\""),
        clean.replace("-1234.5", "−1 234.5"),
        clean.replace("1.5", "１.５"),
        clean.replace("0\n", "0 kg\n"),
        clean.replace("\nélan", "\n# a note, \"unclosed\n,,\nname,x,y\nélan"),
        format!("\u{feff}sep=,\n{clean},,\n,,\n"),
        format!("Trees of 2024,,\nSource,Survey 3\n\n{clean}\nSource: the survey,,\n"),
        format!("```csv\n{clean}```\n"),
        format!("{clean}Total,-1233,60\n"),
        format!("name,x,y\n,m,kg\n{body}"),
        format!("Tree,Size,\n{clean}"),
        format!("# made by hand\n# name,x,y\n{body}"),
        "name;x;y\nash;1,5;10\nélan;NA;20\noak;-1.234,5;30".into(),
        "name,x,y\nash,\"1,5\",10\nélan,,20\noak,\"-1234,5\",30".into(),
        "  name     x  y\n \"ash\"  1.5 10\n  élan\tNA 20 \n oak -1.2345e3 30\n".into(),
        "| name | x | y |\n|---|---|---|\n| ash | 1.5 | 10 |\n| élan | | 20 |\n| oak | -1234.5 | 30 |\n"
            .into(),
    ];
    let latin1 = clean.chars().map(|c| c as u8).collect();
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for file in
        texts.map(String::into_bytes).into_iter().chain([latin1, utf16, fixtures::gzip(clean.as_bytes())])
    {
        let read = read_with(&file, &ReadOptions::default())
            .map(|table| summary(&table))
            .map_err(|error| error.to_string());
        assert_eq!(read.as_deref(), Ok(CLEAN), "{}", String::from_utf8_lossy(&file));
    }
}

#[test]
fn headers_are_told_from_data() {
    for (file, expected) in [
        ("1,2,3\n4,5,6\n", "column1=1,4 column2=2,5 column3=3,6"),
        ("a,,\nb,1,2\nb,3,4\na,5,6", "column1:a,b,b,a column2=NaN,1,3,5 column3=NaN,2,4,6"),
        (",a,b\n0,p,q\n1,r,s\n", "column1=0,1 a:p,r b:q,s"),
        ("Made,today\n\nx,y\n1,2\n3,4\n", "x=1,3 y=2,4"),
        ("v,400,402,404\np,0.5,2,1\nq,1,3,2\n", "v:p,q 400=0.5,1 402=2,3 404=1,2"),
        ("n,a\nS1,lost\nS2,0.5\nS3,1\nS4,2\nS5,3\n", "n:S1,S2,S3,S4,S5 a=NaN,0.5,1,2,3"),
        ("a,b\n9,lost\n1,0.5\n2,1\n3,2\n4,3\n", "a=9,1,2,3,4 b=NaN,0.5,1,2,3"),
        ("Date laid,pay\n39397,39000\n39402,41000\n", "Date laid@39397,39402 pay=39000,41000"),
        ("0,1\n0.5,2\n3,4\n", "0=0.5,3 1=2,4"),
        ("land,2001,2002\nfr,5,6\nde,7,8\n", "land:fr,de 2001=5,7 2002=6,8"),
        ("a,b,c\n0,1,2\n0.5,7,9\n", "a=0,0.5 b=1,7 c=2,9"),
        ("\"a\" \"b\"\n\"01\" 1 2\n\"02\" 3 4\n", "column1=1,2 a=1,3 b=2,4"),
        (",L,,R,\n,x,y,x,y\nid,,,,\np,1,2,3,4\nq,5,6,7,8\n", "id:p,q L x=1,5 L y=2,6 R x=3,7 R y=4,8"),
        ("x,x,\n1,2,u\n3,4,v\n", "x=1,3 x_2=2,4 column3:u,v"),
        ("#,hue,n\n1,#f00,2\n2,#0f0,3\n3,#00f,5\n", "#=1,2,3 hue:#f00,#0f0,#00f n=2,3,5"),
        ("hue,n\n#f00,2\n#0f0,3\n", "hue:#f00,#0f0 n=2,3"),
        ("q1,q2\nyes,no\nno,no\n", "q1:yes,no q2:no,no"),
        ("yes,no\nno,no\nyes,yes\n", "column1:yes,no,yes column2:no,no,yes"),
        ("2 3\nthe 0.5 1 7\nof 2 3 4\n", "column1:the,of column2=0.5,2 column3=1,3 column4=7,4"),
        ("a,b\n1,2\n,\n3,4\n", "a=1,NaN,3 b=2,NaN,4"),
        ("n,a,b\np,1,2\nq,3,4\nr,,\n", "n:p,q,r a=1,3,NaN b=2,4,NaN"),
        (
            "d,e,n\n31.01.2024,2024-02-01T10:00Z,1\n1 Feb 2024,,2\n",
            "d@31.01.2024,1 Feb 2024 e@2024-02-01T10:00Z, n=1,2",
        ),
    ] {
        assert_eq!(summary(&table(file)), expected, "{file}");
    }
    assert!(table("a b\nr1 1 2\nr2 3 4\n").columns[0].names_rows);
    let told = ReadOptions { header_rows: Some(0), skip_lines: 1, ..ReadOptions::default() };
    assert_eq!(summary(&read_with("9,9\n0,1\n0.5,2\n", &told).unwrap()), "column1=0,0.5 column2=1,2");
}

#[test]
fn transposing_allows_rows_of_any_kind() {
    let options = ReadOptions { transpose: true, ..ReadOptions::default() };
    let read = read_with("name;ash;élan;oak\nx;1,5;;-1234,5\ny;10;20;30\nkind;u;v;u\n", &options).unwrap();
    assert_eq!(summary(&read), format!("{CLEAN} kind:u,v,u"));
    assert_eq!(
        summary(&read_with("c1\tc2\ng1\t1\t2\ng2\t3\t4\n", &options).unwrap()),
        "column1:c1,c2 g1=1,2 g2=3,4"
    );
}

#[test]
fn empty_ragged_and_ambiguous_files_name_the_cause() {
    for (file, cause) in [
        ("", "is empty"),
        ("\n \n# only this\n", "no rows"),
        ("a,b,c\n", "no rows of data"),
        ("a,b,c\n\"1\n\",2,3\n4,5\n6,7,8\n", "line 4 has 2 fields where the table has 3"),
        ("a,b,c\n1,2,3\n4,5,6,7\n6,7,8\n", "line 3 has 4 fields"),
        ("a,b,c\n1,2\n3,4\n", "line 1 has 3 fields"),
        ("1,2\n3,4,5\n6,7,8\n", "line 1 has 2 fields"),
        ("a,b,c\n1,2\n3,4,5\n6,7,8\n", "line 2 has 2 fields"),
        ("a,b,c\nx,1,2\ny,3,4\nz", "cut short"),
        ("a\tb\n1,234\t5\n2,345\t6\n", "--decimal"),
        ("\0\0\0\0\0\0", "neither text"),
    ] {
        assert_mentions(&failure(file), cause);
    }
}

#[test]
fn a_late_word_is_a_gap_among_measurements_and_a_level_among_codes() {
    let rows = (0..5000).map(|row| {
        let x = if row == 4321 { "broken".into() } else { format!("{row}.5") };
        format!("{x},{}\n", if row % 20 == 19 { "X".into() } else { (row % 20).to_string() })
    });
    let read = table(format!("x,chromosome\n{}", rows.collect::<String>()));
    assert_eq!(read.columns[0].numbers().unwrap().iter().position(f64::is_nan), Some(4321));
    assert_mentions(&read.notes[0], "\"broken\" on line 4323");
    assert!(read.columns[1].numbers().is_none());
}

/// The fast parser against the standard library's, and every spelling given back.
#[test]
fn random_tables_keep_their_values_and_spelling() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..150 {
        let separator = random.choice([",", ";", "\t", "|"]).unwrap();
        let comma = separator == ";" && random.bool();
        let styles: Vec<_> =
            (0..random.usize(2..7)).map(|_| (random.u8(0..7), random.usize(0..18))).collect();
        let mut cell = |&(style, digits): &(u8, usize)| {
            let value = (random.f64() - 0.5) * 10f64.powi(random.i32(-3..9));
            match style {
                0 => format!("{value}"),
                1 => format!("{value:.digits$}"),
                2 => format!("{value:.digits$e}"),
                3 => format!("{:05}", random.u16(..)),
                4 => format!("{}", random.i64(..) >> (3 * digits)),
                5 if random.u8(..4) == 0 => random.choice(["", "NA"]).unwrap().into(),
                _ => format!("{}", value as f32),
            }
        };
        let rows: Vec<Vec<String>> = (0..60).map(|_| styles.iter().map(&mut cell).collect()).collect();
        let words: Vec<String> = (0..60)
            .map(|_| {
                (0..4)
                    .map(|_| random.choice(['a', '"', 'é', ',', ';', '\t', '|', '\n', ' ', '#']).unwrap())
                    .collect()
            })
            .collect();
        let spelled = |cell: &str| if comma { cell.replace('.', ",") } else { cell.into() };
        let header: String = (0..styles.len()).map(|at| format!("c{at}{separator}")).collect();
        let lines = rows.iter().zip(&words).map(|(row, word)| {
            format!("{}{separator}\"w{}\"\n", spelled(&row.join(separator)), word.replace('"', "\"\""))
        });
        let text = format!("{header}word\n{}", lines.collect::<String>());
        let read = table(&text);
        assert_eq!((read.rows, read.columns.len()), (60, styles.len() + 1), "{text}");
        for (at, column) in read.columns[..styles.len()].iter().enumerate() {
            let (values, texts) = (column.numbers().unwrap(), column.spelled());
            for (row, cells) in rows.iter().enumerate() {
                assert_eq!(
                    values.get(row).to_string(),
                    cells[at].parse().unwrap_or(f64::NAN).to_string(),
                    "{text}"
                );
                assert_eq!(texts.get(row), spelled(&cells[at]));
            }
        }
        assert!(
            read.columns[styles.len()].spelled().iter().zip(&words).all(|(text, word)| &text[1..] == word)
        );
    }
}
