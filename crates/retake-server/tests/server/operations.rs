//! What an operator relies on.

use serde_json::Value;

use crate::support::{Answer, Http, Site, recorded};

#[test]
fn health_needs_no_token_and_metrics_count_what_happened() {
    let site = Site::with(|settings| settings.read_token("lens").metrics_token("gauge"));
    assert_eq!(site.viewer().get("/v1/health").json()["status"], "ok");
    let file = recorded(1, 1);
    site.writer().put("/v1/replays/cup/blocks/0", &file).json();
    let scraper = Http::new(site.servers[0].url()).token("gauge");
    scraper.get("/v1/replays").refused(403, "read token");
    let metrics = scraper.get("/metrics").text();
    for line in [
        &format!("retake_stored_bytes_total {}", file.len()),
        r#"retake_requests_total{method="PUT",route="/v1/replays/{id}/blocks/{number}",status="200"} 1"#,
    ] {
        assert!(metrics.lines().any(|it| it == line), "{metrics}");
    }
}

#[test]
fn the_description_names_the_routes_that_there_are() {
    let site = Site::new();
    let description = site.viewer().get("/v1/openapi.json").json();
    let is_routed =
        |answer: Answer| answer.status != 405 && !answer.text().contains("no such route");
    for (path, methods) in description["paths"].as_object().unwrap() {
        let parts = methods["parameters"].as_array().into_iter().flatten();
        let parts = parts.filter_map(|it| it["schema"]["enum"].as_array()).flatten();
        for part in parts.filter_map(Value::as_str).chain(["summary"]) {
            let path = path.replace("{id}", "cup").replace("{number}", "0").replace("{part}", part);
            for method in ["get", "put", "post", "delete"] {
                let answer = site.writer().send(&method.to_uppercase(), &path, &[]);
                assert_eq!(is_routed(answer), methods.get(method).is_some(), "{method} {path}");
            }
        }
    }
    site.writer().put("/v1/replays/cup/blocks/0", &recorded(1, 1)).json();
    for (name, answer) in [
        ("Summary", site.viewer().get("/v1/replays/cup/summary")),
        ("Progress", site.writer().put("/v1/replays/cup/upload", &[])),
    ] {
        let keys = |it: &Value| {
            it.as_object().unwrap().keys().cloned().collect::<std::collections::BTreeSet<_>>()
        };
        assert_eq!(
            keys(&answer.json()),
            keys(&description["components"]["schemas"][name]["properties"])
        );
    }
}

#[test]
fn every_refusal_has_the_body_that_the_description_gives() {
    let site = Site::new();
    site.writer().put("/v1/replays/cup/blocks/0", &recorded(1, 1)).json();
    let description = site.viewer().get("/v1/openapi.json").json();
    let codes = &description["components"]["schemas"]["Problem"]["properties"]["code"]["enum"];
    for (path, code) in [
        ("/v1/replays/other", "not_found"),
        ("/v1/replays?limit=0", "bad_request"),
        ("/v1/replays/cup/view/entity?at=0", "bad_request"),
        ("/v1/replays/cup/view/events?from=0&name=Foul", "bad_request"),
    ] {
        let problem: Value = serde_json::from_slice(&site.viewer().get(path).body).unwrap();
        assert!(problem["code"] == code && problem["error"].is_string(), "{path}: {problem}");
        assert!(codes.as_array().unwrap().contains(&problem["code"]));
    }
}

#[test]
fn a_failure_to_start_has_a_kind_a_place_and_a_source() {
    let site = Site::new();
    let taken = site.servers[0].address();
    let error = site.runtime.block_on(site.backend.settings().listen(taken).start()).unwrap_err();
    assert_eq!(error.kind(), retake_server::ErrorKind::Io);
    assert_eq!(error.place(), Some(format!("cannot listen on {taken}")));
    assert_eq!(error.io().unwrap().kind(), std::io::ErrorKind::AddrInUse);
}

#[test]
fn debug_output_holds_no_secret() {
    let settings = retake_server::Server::builder().write_token("pen-secret");
    let settings = settings.catalog("postgres://me:secret@127.0.0.1/replays");
    let client = retake_http::Client::builder().token("pen-secret");
    let shown = format!("{settings:?} {client:?}");
    assert!(shown.contains("has_write_token: true") && shown.contains("has_token: true"));
    assert!(!shown.contains("secret"), "{shown}");
}
