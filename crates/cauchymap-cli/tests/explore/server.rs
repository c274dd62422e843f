use serde_json::json;

use crate::explorer::{Explorer, clouds, command};

#[test]
fn a_request_without_the_token_or_from_elsewhere_is_refused() {
    let run = Explorer::start(&clouds(60, 4, 2), "--paused");
    let (own, token, port) = (run.own_host(), &run.token, run.host.strip_prefix("127.0.0.1:").unwrap());
    let right = format!("?token={token}");
    let another = format!("?token={}", Explorer::start(&clouds(60, 4, 2), "").token);
    let refused = [
        ("", own.clone()),
        ("?token=", own.clone()),
        (&right[..right.len() - 1], own.clone()),
        (&format!("{right}0"), own.clone()),
        (&another, own.clone()),
        (&right, String::new()),
        (&right, format!("Host: example.com:{port}\r\n")),
        (&right, format!("Host: localhost.example.com:{port}\r\n")),
        (&right, "Host: 127.0.0.1:1\r\n".into()),
        (&right, format!("{own}Origin: http://example.com\r\n")),
        (&right, format!("{own}Origin: http://127.0.0.1:1\r\n")),
        (&right, format!("{own}Origin: null\r\n")),
        (&right, format!("{own}Sec-Fetch-Site: cross-site\r\nSec-Fetch-Dest: script\r\n")),
    ];
    for (query, headers) in refused {
        for request in ["GET /", "GET /frame", "POST /command", "GET /rows.csv"] {
            let (status, _) = run.fetch(&format!("{request}{query}"), &headers, "\"step\"");
            assert_eq!(status, 403, "{request}{query} with {headers}");
        }
    }
    assert_eq!(run.frame_after(0).status["steps"], 0);

    let by_name = format!("Host: localhost:{port}\r\nOrigin: http://localhost:{port}\r\n");
    assert_eq!(run.fetch(&format!("POST /command{right}"), &by_name, "\"step\"").0, 200);
    assert_eq!(run.frame_after(0).status["steps"], 1);
    for path in ["/rows.csv", "/../rows.csv", "/%2e%2e/rows.csv", "/frame/../rows.csv"] {
        assert_eq!(run.fetch(&format!("GET {path}{right}"), &own, ""), (404, Vec::new()), "{path}");
    }
}

#[test]
fn tabs_that_read_nothing_or_close_hold_nothing_up() {
    let run = Explorer::start(&clouds(300, 4, 3), "--paused");
    let open =
        |request: &str, body| run.send(&format!("{request}token={}", run.token), &run.own_host(), body);
    let _stuck = [open("GET /?", ""), open("GET /frame?", ""), open("GET /frame?after=999999&", "")];
    drop([open("GET /frame?after=1&", ""), open("POST /command?", "\"examine\"")]);
    run.order(json!("go"));
    assert!(run.settled().status["kl"].as_f64().unwrap() < 1.0);
}

#[test]
fn bad_orders_are_refused_and_change_nothing() {
    let run = Explorer::start(&clouds(60, 4, 2), "");
    let before = run.settled();
    for (order, status, words) in [
        (json!({ "set": { "perplexity": [60] } }), 409, "below 60"),
        (json!({ "set": { "perplexity": [5], "dof": -1 } }), 409, "dof"),
        (json!({ "set": { "exaggeration": 0 } }), 409, "exaggeration"),
        (json!({ "pace": 0 }), 409, "steps a second"),
        (json!({ "isolate": [7, 7, 4000] }), 409, "at least 2 rows"),
        (json!("back"), 409, "all the rows"),
        (json!({ "save": "elsewhere.csv" }), 400, "invalid type"),
        (json!({ "exact": [-1] }), 400, "invalid value"),
    ] {
        let answer = run.ask(order);
        assert!(answer.0 == status && answer.1.contains(words), "{answer:?}");
    }
    let after = run.order(json!({ "pace": null }));
    assert_eq!((after.points, &after.status["settings"]), (before.points, &before.status["settings"]));
}

#[test]
fn what_cannot_be_explored_is_refused_before_an_address_is_printed() {
    let run = Explorer::start(&clouds(60, 4, 2), "");
    let taken = format!("--port {}", run.host.strip_prefix("127.0.0.1:").unwrap());
    for (flags, status, words) in [
        ("--dims 4", 2, "1 to 3"),
        ("--algorithm pca", 2, "no steps"),
        ("--pace 0", 2, "steps a second"),
        ("-o -", 2, "name a file"),
        ("-o film.gif", 2, "must end in"),
        ("-o rows.csv", 1, "never overwritten"),
        ("--perplexity 60", 1, "below 60"),
        (&taken, 1, "another --port"),
    ] {
        let (mut command, _folder) = command(&clouds(60, 4, 2), flags);
        let output = command.output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(status) && message.contains(words), "{flags}: {message}");
        assert!(output.stdout.is_empty());
    }
}
