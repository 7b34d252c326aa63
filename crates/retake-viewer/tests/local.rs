//! The local server. The pages are tested in a browser, from `tests/browser`.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::Path;

use retake::{Recorder, Replay, Replicate, Schema, World};
use retake_viewer::Viewer;

#[derive(Replicate, Default)]
struct Body {
    #[retake(role = "position")]
    position: [f32; 2],
}

#[derive(Replicate, Default)]
struct Step {
    count: u32,
}

/// Two seconds of one entity.
fn walk() -> retake::Result<Replay> {
    let schema = Schema::builder().component::<Body>().event::<Step>().tick_rate(10).build()?;
    let mut world = World::new(&schema);
    let mut recorder = Recorder::new(Vec::new(), &schema)?;
    let walker = world.spawn("walker");
    for count in 0..20 {
        world.set(walker, &Body { position: [count as f32, 0.0] })?;
        world.emit(&Step { count })?;
        recorder.record(world.end_tick())?;
    }
    Replay::from_bytes(recorder.finish()?)
}

/// The viewer runs until the tests end.
fn start() -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let replay = walk().unwrap();
    std::thread::spawn(move || Viewer::new(replay).serve(listener));
    address
}

/// The status, and the whole answer.
fn get(address: SocketAddr, path: &str, headers: &str) -> (u16, String) {
    let (mut stream, mut answer) = (TcpStream::connect(address).unwrap(), String::new());
    write!(stream, "GET {path} HTTP/1.1\r\n{headers}\r\nConnection: close\r\n\r\n").unwrap();
    stream.read_to_string(&mut answer).unwrap();
    (answer["HTTP/1.1 ".len()..][..3].parse().unwrap(), answer)
}

#[test]
fn only_its_own_page_can_read_it() {
    let address = start();
    for path in ["/", "/v1/view/summary", "/v1/source"] {
        for host in [&address.to_string(), "localhost:80", "LOCALHOST", "[::1]:80"] {
            assert_eq!(get(address, path, &format!("Host: {host}")).0, 200, "{host}");
        }
        for host in ["a.example", "localhost.example", "127.0.0.1.example", "a@localhost", ""] {
            assert_eq!(get(address, path, &format!("Host: {host}")).0, 403, "{host}");
        }
    }
    for header in ["X-Forwarded-For: 192.0.2.7", "Forwarded: for=192.0.2.7", "Via: 1.1 edge"] {
        let (status, answer) =
            get(address, "/v1/view/summary", &format!("Host: localhost\r\n{header}"));
        assert!(status == 403 && answer.contains("proxy"), "{answer}");
    }
    let foreign = "Host: localhost\r\nSec-Fetch-Site: cross-site";
    assert_eq!(
        (get(address, "/", foreign).0, get(address, "/v1/view/summary", foreign).0),
        (200, 403)
    );
    assert!(get(address, "/", "Host: localhost").1.contains("default-src 'none'"));
}

#[test]
fn a_bad_query_is_refused_with_its_cause() {
    let address = start();
    for (query, cause) in [
        ("scene?from=soon&to=1", "from: expected seconds"),
        ("scene?from=NaN&to=1", "from: expected seconds"),
        ("entity?at=0", "missing field `id`"),
        ("entity?at=0&id=0", "an entity id"),
        ("series?id=1&from=0&step=1&path=Body", "a list of names"),
        ("series?id=1&from=0&step=1&path=%5B%22Bdy%22%5D", "the nearest is `Body`"),
        ("events?from=0&name=Stop", "the nearest is `Step`"),
        ("clip?from=1.5&to=0.5", "end before it starts"),
    ] {
        let (status, answer) = get(address, &format!("/v1/view/{query}"), "Host: localhost");
        assert!(status == 400 && answer.contains(cause) && answer.contains("no-store"), "{answer}");
    }
    let most = u64::MAX;
    for query in
        [format!("events?from={most}"), format!("scene?from=tick:{most}&to=-1e300&step=NaN")]
    {
        assert_eq!(get(address, &format!("/v1/view/{query}"), "Host: localhost").0, 200, "{query}");
    }
}

#[test]
fn every_file_of_the_pages_is_embedded() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("pages");
    let address = start();
    let mut paths = vec![root.clone()];
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|it| it == "js" || it == "css" || it == "svg") {
            let name = path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
            let (_, answer) = get(address, &format!("/assets/{name}"), "Host: localhost");
            assert!(answer.ends_with(&std::fs::read_to_string(&path).unwrap()), "{name}");
        }
    }
}

#[test]
fn every_refusal_has_a_code_and_a_reason() {
    let address = start();
    for (path, host, code) in [
        ("/v1/view/entity?at=0", "localhost", "bad_request"),
        ("/v1/view/nothing", "localhost", "not_found"),
        ("/v1/view/summary", "a.example", "forbidden"),
    ] {
        let (_, answer) = get(address, path, &format!("Host: {host}"));
        let (_, body) = answer.split_once("\r\n\r\n").unwrap();
        let problem: serde_json::Value = serde_json::from_str(body).unwrap();
        assert!(problem["code"] == code && problem["error"].is_string(), "{answer}");
    }
}

#[test]
fn only_a_viewer_that_allows_it_can_be_framed() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let framed = listener.local_addr().unwrap();
    let _serving = Viewer::new(walk().unwrap()).allow_framing().spawn(listener).unwrap();
    let page = |address| get(address, "/", "Host: localhost").1;
    assert!(page(start()).contains("frame-ancestors 'none'"));
    assert!(
        !page(framed).contains("frame-ancestors") && page(framed).contains("script-src 'self'")
    );
}
