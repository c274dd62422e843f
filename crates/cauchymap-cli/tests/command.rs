//! The command, run as a user runs it.

use std::fs;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

/// A folder with `birds.csv` in it: two species, a gap, a row with no values and a repeated row.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let bird = |row: usize| {
            let (mass, bill) =
                (3000 + row / 30 * 2000 + row * row % 47 * 9, 38 + row / 30 * 10 + row * 7 % 5);
            let values = match row {
                4 => format!("NA,{bill}.5"),
                9 => ",".into(),
                20 | 21 => "3100,39.5".into(),
                _ => format!("{mass},{bill}.5"),
            };
            format!("{row:03},{values},{}\n", ["Adélie", "Gentoo"][row / 30])
        };
        let folder = Self(TempDir::new().unwrap());
        folder.write(
            "birds.csv",
            &format!("ring,mass,bill,species\n{}", (0..60).map(bird).collect::<String>()),
        );
        folder
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn files(&self) -> Vec<String> {
        let mut names: Vec<_> =
            fs::read_dir(&self.0).unwrap().map(|e| e.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cauchymap"));
        command.args(arguments.split(' ')).current_dir(&self.0);
        command
    }

    /// The standard output of a command that succeeds.
    fn run(&self, arguments: &str) -> String {
        let output = self.command(arguments).output().unwrap();
        assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{arguments} --json"))).unwrap()
    }

    /// The cells of the CSV that a command prints, header first.
    fn table(&self, arguments: &str) -> Vec<Vec<String>> {
        self.run(&format!("{arguments} -o -"))
            .lines()
            .map(|line| line.split(',').map(String::from).collect())
            .collect()
    }

    fn fails(&self, arguments: &str, status: i32, words: &str) {
        let before = self.files();
        let output = self.command(arguments).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(status) && message.contains(words),
            "{arguments}: {:?} {message}",
            output.status
        );
        assert_eq!(self.files(), before, "{arguments}");
    }
}

/// Whether each row's nearest other row on the map is of its own kind.
fn kinds_are_apart(table: &[Vec<String>], kind: impl Fn(&[String]) -> String) -> bool {
    let place =
        |row: &Vec<String>| Some((row[0].parse::<f64>().ok()?, row[1].parse::<f64>().ok()?, kind(row)));
    let points: Vec<_> = table.iter().filter_map(place).collect();
    points.len() > 10
        && points.iter().enumerate().all(|(at, (x, y, kind))| {
            let others = points.iter().enumerate().filter(|other| other.0 != at).map(|other| other.1);
            others.min_by_key(|other| (other.0 - x).hypot(other.1 - y).to_bits()).unwrap().2 == *kind
        })
}

#[test]
fn with_no_flags_a_table_and_a_picture_appear() {
    let folder = Folder::new();
    let account = folder.json("embed birds.csv");
    assert_eq!(folder.files(), ["birds.csv", "birds_tsne.csv", "birds_tsne.png"]);
    assert_eq!(
        (&account["rows"], &account["features"], &account["color"]),
        (&60.into(), &2.into(), &"species".into())
    );
    assert!(account["kl"].as_f64().unwrap() > 0.0 && account["seconds"].as_f64().unwrap() > 0.0);
}

#[test]
fn every_row_keeps_its_place_and_its_annotations() {
    let table = Folder::new().table("embed birds.csv");
    assert_eq!(table[0], ["tsne1", "tsne2", "ring", "species"]);
    assert_eq!((table.len(), &table[10]), (61, &["", "", "009", "Adélie"].map(String::from).to_vec()));
    assert!(kinds_are_apart(&table, |row| row[3].clone()));
}

#[test]
fn threads_and_colours_move_no_point() {
    let folder = Folder::new();
    let map = folder.table("embed birds.csv --threads 1");
    assert_eq!(folder.table("embed birds.csv --threads 7 --color mass -o mass.png"), map);
    assert_ne!(folder.table("embed birds.csv --init random --seed 1"), map);
}

#[test]
fn inspect_tells_the_roles_and_writes_nothing() {
    let folder = Folder::new();
    assert!(folder.run("inspect birds.csv").contains("2 columns: mass, bill"));
    assert_eq!(folder.json("inspect birds.csv --label bill")["roles"]["species"], "category");
    assert_eq!(folder.files(), ["birds.csv"]);
}

#[test]
fn a_saved_model_places_rows_alike_together_or_alone() {
    let folder = Folder::new();
    let fitted = folder.table("embed birds.csv --dims 3 --save birds.model");
    let again = folder.table("transform birds.model birds.csv");
    assert_eq!(again[0], ["tsne1", "tsne2", "tsne3", "novelty", "predicted_species", "ring", "species"]);
    assert!((1..=60).filter(|row| ![21, 22].contains(row)).all(|row| again[row][..3] == fitted[row][..3]));

    let rows = ["39.7,3210", "49,NA", "400,90000"];
    folder.write("new.csv", &format!("Bill,Mass\n{}\n", rows.join("\n")));
    let together = folder.table("transform birds.model new.csv -o new.png");
    for (row, expected) in rows.iter().zip(&together[1..]) {
        folder.write("one.csv", &format!("Bill,Mass\n{row}\n"));
        assert_eq!(folder.table("transform birds.model one.csv --threads 1")[1], *expected);
    }
    assert_eq!([&together[1][4], &together[2][4]], ["Adélie", "Gentoo"]);
    assert!(together[1][3].parse::<f64>().unwrap() < 2.0 && together[3][3].parse::<f64>().unwrap() > 10.0);
}

#[test]
fn an_earlier_map_can_be_the_start() {
    let folder = Folder::new();
    let first = folder.table("embed birds.csv -o first.csv");
    let next = folder.table("embed birds.csv --init first.csv --learning-rate 1e-9 --max-iter 1");
    let x = |table: &[Vec<String>], row: usize| table[row][0].parse::<f64>().unwrap();
    assert!(
        (11..60).all(|row| ((x(&next, row) - x(&next, 1)) - (x(&first, row) - x(&first, 1))).abs() < 1e-3)
    );
    folder.fails("embed birds.csv --init first.csv -o first.csv", 1, "never overwritten");
}

#[test]
fn distances_and_graphs_are_mapped() {
    let folder = Folder::new();
    let name = |row: usize| format!("{}{row}", ["a", "b", "c"][row % 3]);
    let distance =
        |a: usize, b: usize| if a == b { 0 } else { 10 + (a * b) % 3 + usize::from(a % 3 != b % 3) * 50 };
    let line =
        |a| format!("{}{}\n", name(a), (0..30).map(|b| format!(",{}", distance(a, b))).collect::<String>());
    let header: String = (0..30).map(|row| format!(",{}", name(row))).collect();
    folder.write("square.csv", &format!("{header}\n{}", (0..30).map(line).collect::<String>()));
    let pairs = (0..30).flat_map(|a| (a + 3..30).step_by(3).map(move |b| (a, b)));
    let edges: String = pairs.map(|(a, b)| format!("{},{},{}\n", name(a), name(b), distance(a, b))).collect();
    folder.write("edges.csv", &format!("from,to,weight\n{edges}"));
    for input in
        ["square.csv --metric precomputed", "edges.csv --graph distances", "edges.csv --graph affinities"]
    {
        assert!(
            kinds_are_apart(&folder.table(&format!("embed {input}")), |row| row[2][..1].into()),
            "{input}"
        );
    }
}

#[test]
fn tiny_and_repeated_inputs_give_a_map() {
    let folder = Folder::new();
    for (rows, count) in [("1,2\n3,5\n", 2), ("1,2\n2,3\n3,4\n4,5\n5,6\n", 5), (&*"1.5,2\n".repeat(40), 40)] {
        folder.write("few.csv", &format!("a,b\n{rows}"));
        let table = folder.table("embed few.csv");
        assert!(
            table.len() == count + 1
                && table[1..].iter().all(|row| row[0].parse::<f32>().unwrap().is_finite())
        );
    }
}

#[test]
fn mistakes_name_their_place_and_leave_nothing() {
    let folder = Folder::new();
    folder.write("empty.csv", "");
    folder.write("infinite.csv", "a,b\n1,2.5\n3,inf\n4,1\n");
    folder.fails("embed absent.csv", 1, "absent.csv");
    folder.fails("embed empty.csv", 1, "empty.csv");
    folder.fails("embed infinite.csv", 1, "line 3 of infinite.csv, column `b`");
    folder.fails("embed birds.csv --perplexity 100", 1, "below 59");
    folder.fails("embed birds.csv --color specie", 1, "choose from species");
    folder.fails("embed birds.csv -o ./birds.csv", 1, "never overwritten");
    folder.fails("transform birds.csv birds.csv", 1, "not a cauchymap model");
    // These are refused before the input is looked at.
    folder.fails("embed absent.csv -o nowhere/map.csv", 1, "nowhere");
    folder.fails("embed absent.csv -o map.doc", 2, "must end in");
    folder.fails("embed absent.csv -o map.csv --save ./map.csv", 2, "twice");
    folder.fails("embed absent.csv -o - --json", 2, "share standard output");
    folder.fails("embed absent.csv --perplexity -5", 2, "above 0");
    folder.fails("embed absent.csv --momentum 0.5", 2, "--learning-rate");
    folder.fails("embed absent.csv --threads 0", 2, "--threads");
}

#[test]
fn closed_pipes_are_no_error() {
    let folder = Folder::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = folder.command("embed birds.csv -o - -o map.csv");
    assert!(command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap().success());
    assert_eq!(folder.files(), ["birds.csv", "map.csv"]);
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_the_run_and_leaves_no_file() {
    use std::io::{BufRead, BufReader};
    use std::os::unix::process::ExitStatusExt;

    let folder = Folder::new();
    let endless =
        "--learning-rate 10 --max-iter 1000000000 --n-iter-without-progress 1000000000 --min-grad-norm 0";
    let mut child =
        folder.command(&format!("embed birds.csv {endless}")).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().starts_with("settings")));
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(2));
    assert_eq!(folder.files(), ["birds.csv"]);
}

#[test]
fn every_method_has_its_flag() {
    let folder = Folder::new();
    for (flags, words) in [
        ("--algorithm sne", "2-D sne"),
        ("--algorithm symmetric-sne", "2-D symmetric-sne"),
        ("--algorithm pca", "2-D pca"),
        ("--dof 0.5 --exaggeration 2", "the rest at 2"),
        ("--perplexity 5,15", "perplexity 5 and 15"),
        ("--perplexity 3 --preset global", "perplexity 3 and 12"),
        ("--intrinsic --density-weight 0.1", "intrinsic, density weight 0.1"),
        ("--schedule spectral", "spectral schedule"),
    ] {
        let account = folder.json(&format!("embed birds.csv -o map.csv -o map.png {flags}"));
        assert!(account["account"].to_string().contains(words), "{flags}: {account}");
        assert_eq!(account["kl"].is_null(), flags.ends_with("pca"));
    }
    folder.fails("embed birds.csv --algorithm sne --dof 2", 2, "--dof is 2");
    folder.fails("embed birds.csv --algorithm pca --save model", 2, "no model");
}

#[test]
fn outliers_scores_every_row_in_order() {
    let folder = Folder::new();
    let row = |at: usize| {
        format!("r{at},{},{}\n", (at % 12 + usize::from(at == 70) * 40) as f64 * 1.2, (at / 12) as f64 * 1.1)
    };
    folder.write("grid.csv", &format!("name,x,y\n{}", (0..144).map(row).collect::<String>()));
    let table = folder.table("outliers grid.csv --n-neighbors 30");
    assert_eq!(table[0], ["outlier_score", "intrinsic_dimension", "name"]);
    let score = |row: &&Vec<String>| (row[0].parse::<f64>().unwrap() * 1e9) as u64;
    assert_eq!((table.len(), &*table[1..].iter().max_by_key(score).unwrap()[2]), (145, "r70"));
    folder.run("outliers birds.csv");
    assert_eq!(folder.files(), ["birds.csv", "birds_outliers.csv", "grid.csv"]);
    folder.fails("outliers birds.csv -o map.png", 2, "must end in");
}

#[test]
fn completions_know_the_commands_flags_and_choices() {
    for shell in ["bash", "zsh", "fish"] {
        let script = Folder::new().run(&format!("completions {shell}"));
        assert!(
            ["outliers", "density-weight", "symmetric-sne"].iter().all(|word| script.contains(word)),
            "{shell}"
        );
    }
}
