//! What an operator relies on.

use serde_json::Value;

use crate::support::{Answer, Backend, Http, Process, Site, WRITE_TOKEN, recorded};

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
fn logs_are_json_and_hold_no_token() {
    let backend = Backend::new();
    let server = Process::serve(&backend);
    let http = Http::new(server.url.clone());
    http.clone().token(WRITE_TOKEN).put("/v1/replays/cup/blocks/0", &recorded(1, 1)).json();
    http.clone().token("mistyped").put("/v1/replays/cup/end", &[]).refused(401, "token");
    http.get(&format!("/v1/replays?token={WRITE_TOKEN}")).refused(400, "token");
    let log = server.log();
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(
        lines.iter().any(|it| it["message"] == "upload ended" && it["replay"] == "cup"),
        "{log}"
    );
    assert!(lines.iter().any(|it| it["status"] == 401), "{log}");
    assert!(
        ![WRITE_TOKEN, "mistyped", "only-for-tests"].iter().any(|it| log.contains(it)),
        "{log}"
    );
}

#[cfg(unix)]
#[test]
fn a_signal_lets_waiting_viewers_go_and_uploads_end() {
    use std::io::{BufRead, BufReader, Read, Write};

    use crate::support::eventually;

    let (backend, file) = (Backend::new(), recorded(2, 1));
    let mut server = Process::serve(&backend);
    let http = Http::new(server.url.clone()).token(WRITE_TOKEN);
    http.put("/v1/replays/live/blocks/0", crate::uploads::parts(&file)[0]).json();
    let waiting = http.clone().header("prefer", "wait=25");
    let viewer = std::thread::spawn(move || waiting.get("/v1/replays/live/blocks/1"));
    eventually(|| http.get("/metrics").text().contains("retake_waiting_viewers 1"));
    let mut upload = BufReader::new(std::net::TcpStream::connect(server.address()).unwrap());
    let head = format!(
        "PUT /v1/replays/cup/blocks/0 HTTP/1.1\r\nhost: localhost\r\nexpect: 100-continue\r\n\
         authorization: Bearer {WRITE_TOKEN}\r\ncontent-length: {}\r\n\r\n",
        file.len()
    );
    let mut answer = String::new();
    upload.get_mut().write_all(head.as_bytes()).unwrap();
    upload.read_line(&mut answer).unwrap();

    let kill = format!("kill -TERM {}", server.child.id());
    assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    viewer.join().unwrap().refused(404, "not_released");
    upload.get_mut().write_all(&file).unwrap();
    upload.read_to_string(&mut answer).unwrap();
    assert!(answer.contains("200 OK") && server.child.wait().unwrap().success(), "{answer}");
}
