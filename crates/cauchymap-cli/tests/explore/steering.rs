use serde_json::{Value, json};

use crate::explorer::{Explorer, Frame, clouds};

fn distance(a: [f32; 2], b: [f32; 2]) -> f32 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

/// The mean distance from a row to another of its cloud, over that to one of the next cloud.
fn looseness(frame: &Frame, clouds: usize) -> f32 {
    let apart = |gap: usize| {
        frame.points.iter().zip(&frame.points[gap..]).map(|(&a, &b)| distance(a, b)).sum::<f32>()
    };
    apart(clouds) / apart(1)
}

#[test]
fn rough_neighbours_are_refined_and_a_selection_is_made_exact() {
    let run = Explorer::start(&clouds(10_800, 32, 12), "--paused --max-iter 160");
    let first = run.frame_after(0);
    assert!(first.precision.iter().all(|&precision| precision == 0));
    assert!(first.status["recall"].as_f64().unwrap() < 0.2);

    let chosen: Vec<usize> = (0..10_800).step_by(36).collect();
    let exact = |frame: &Frame| (0..10_800).filter(|&row| frame.precision[row] == 2).collect::<Vec<_>>();
    run.order(json!({ "exact": chosen }));
    assert_eq!(exact(&run.until(|status| status["exact_rows"] == 300)), chosen);

    run.order(json!("go"));
    let last = run.settled();
    assert_eq!((exact(&last), &last.status["approximate_rows"]), (chosen.clone(), &json!(10_500)));
    assert!(last.status["recall"].as_f64().unwrap() > 0.9);
    assert!(looseness(&last, 12) < 0.5);

    // A higher perplexity needs longer lists, in which the selection is exact again.
    run.order(json!("pause"));
    assert!(
        run.order(json!({ "set": { "perplexity": [35] } })).status["rough_rows"].as_u64() >= Some(10_500)
    );
    assert_eq!(exact(&run.until(|status| status["exact_rows"] == 300)), chosen);
}

#[test]
fn pauses_steps_and_threads_do_not_change_the_map() {
    let table = clouds(300, 4, 3);
    let whole = Explorer::start(&table, "--threads 1").settled();
    let run = Explorer::start(&table, "--paused --threads 3");
    for step in 1..=3 {
        assert_eq!(run.order(json!("step")).status["steps"], step);
    }
    run.order(json!("go"));
    assert_eq!(run.settled().points, whole.points);
    run.order(json!("restart"));
    assert_eq!(run.settled().points, whole.points);
    assert_eq!(run.order(json!("step")).status["steps"], whole.status["steps"].as_u64().unwrap() + 1);
}

#[test]
fn a_change_goes_on_from_the_map_to_what_a_fresh_run_would_reach() {
    let table = clouds(300, 4, 3);
    for (change, flags) in [
        (json!({ "perplexity": [8] }), "--perplexity 8"),
        (json!({ "perplexity": [90] }), "--perplexity 90"),
        (json!({ "exaggeration": 4 }), "--exaggeration 4"),
        (json!({ "dof": 0.4 }), "--dof 0.4"),
    ] {
        let (run, fresh) = (Explorer::start(&table, ""), Explorer::start(&table, flags).settled());
        let before = run.settled();
        run.order(json!("pause"));
        let changed = run.order(json!({ "set": change }));
        assert_eq!((&changed.points, &changed.status["steps"]), (&before.points, &before.status["steps"]));
        run.order(json!("go"));
        let after = run.settled();
        assert_eq!(after.status["settings"], fresh.status["settings"]);
        let miss = |frame: &Frame| {
            (frame.status["kl"].as_f64().unwrap() - fresh.status["kl"].as_f64().unwrap()).abs()
        };
        assert!(miss(&after) < 0.4 * miss(&changed), "{flags}: {} from {}", miss(&after), miss(&changed));
    }
}

#[test]
fn a_selection_is_mapped_and_saved_by_itself_and_no_save_replaces_a_file() {
    // The last row has no values.
    let table = clouds(90, 4, 3) + "cloud 0,,,,\n";
    let run = Explorer::start(&table, "--perplexity 25 -o map.csv");
    let whole = run.settled();
    assert_eq!(run.ask(json!("save")).1, r#"["map.csv","map.settings.json"]"#);
    let first_save = run.read("map.csv");

    run.order(json!({ "isolate": (0..=90).step_by(3).collect::<Vec<_>>() }));
    let part = run.settled();
    assert_eq!(run.ask(json!("save")).1, r#"["map-2.csv","map-2.settings.json"]"#);
    assert_eq!((run.read("map.csv"), run.read("rows.csv")), (first_save, table));
    for (name, frame, rows, perplexity) in [("map", &whole, 90, 25.0), ("map-2", &part, 30, 9.0)] {
        let record: Value = serde_json::from_str(&run.read(&format!("{name}.settings.json"))).unwrap();
        assert_eq!((&record["rows"], &record["perplexity"]), (&json!(rows), &json!([perplexity])));
        let saved = run.read(&format!("{name}.csv"));
        let places: Vec<Option<f32>> =
            saved.lines().skip(1).map(|line| line.split(',').next()?.parse().ok()).collect();
        let shown = frame.points.iter().map(|point| Some(point[0]).filter(|place| !place.is_nan()));
        assert_eq!(places, shown.collect::<Vec<_>>());
        assert_eq!(places.iter().flatten().count(), rows);
    }
    assert!((0..90).all(|row| part.points[row][0].is_nan() == (row % 3 > 0)));
    assert_eq!(run.order(json!("back")).points[..90], whole.points[..90]);
}

#[test]
fn distances_affinities_and_the_smallest_tables_are_steered_too() {
    let square = |value: fn(usize) -> f64| {
        let line =
            |row: usize| (0..20).map(|other| format!(",{}", value(row.abs_diff(other)))).collect::<String>();
        let names: String = (0..20).map(|row| format!(",r{row}")).collect();
        format!("name{names}\n{}", (0..20).map(|row| format!("r{row}{}\n", line(row))).collect::<String>())
    };
    for (table, flags, answer) in [
        (square(|gap| gap as f64), "--metric precomputed", 200),
        (square(|gap| 0.5f64.powi(gap as i32)), "--graph affinities", 409),
        ("x,y\n1.5,2.5\n3.5,0.5\n".into(), "", 200),
        (format!("x,y\n{}", "1.5,2.5\n".repeat(20)), "", 200),
    ] {
        let run = Explorer::start(&table, flags);
        assert_eq!(run.ask(json!({ "set": { "perplexity": [1.5] } })).0, answer, "{flags}");
        for order in
            [json!({ "set": { "dof": 0.5 } }), json!({ "exact": null }), json!({ "isolate": [0, 1] })]
        {
            run.order(order);
            assert!(run.settled().points[..2].as_flattened().iter().all(|place| place.is_finite()));
            assert_eq!(run.ask(json!("examine")).0, 200);
        }
        assert_eq!(run.ask(json!("save")).0, 200);
    }
}

#[test]
fn a_moving_map_is_not_examined() {
    let run = Explorer::start(&clouds(300, 8, 3), "--pace 1");
    assert_ne!(run.ask(json!("examine")).0, 200);
    run.order(json!("pause"));
    assert_eq!(run.ask(json!("examine")).0, 200);
}
