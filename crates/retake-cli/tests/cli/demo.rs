use super::{Folder, json_lines};

#[test]
fn a_demo_writes_a_replay_for_each_end_and_repeats() {
    let folder = Folder::new();
    let demo = "demo --seconds 3 --seed 7 --rtt 150 --loss 5 --no-view";
    let printed = folder.ok(demo);
    assert!(
        ["kills", "predictions", "rejections", "bytes"].iter().all(|word| printed.contains(word))
    );
    folder.ok(demo);
    for name in ["server", "client-1", "client-4"] {
        let [first, second] =
            ["retake-demo", "retake-demo-2"].map(|out| format!("{out}/{name}.retake"));
        assert_eq!(folder.read(&first), folder.read(&second));
        folder.ok(&format!("check {first}"));
    }
    let info =
        |name| json_lines(&folder.ok(&format!("info retake-demo/{name}.retake --json"))).remove(0);
    assert_eq!(info("server")["duration"], 3.0);
    assert_eq!(info("client-3")["meta"]["client"], 3);
}

#[test]
fn a_demo_replaces_nothing_unless_forced() {
    let folder = Folder::new();
    folder.write("client-2.retake", "mine");
    folder.refuses("demo --out . --seconds 1 --no-view", &["client-2.retake exists"]);
    assert_eq!((folder.count_files(), folder.read("client-2.retake")), (3, b"mine".into()));
    folder.ok("demo --out . --seconds 1 --no-view --force");
    assert_eq!(folder.count_files(), 7);
}

#[test]
fn a_demo_refuses_impossible_settings_and_outlasts_a_dead_link() {
    let folder = Folder::new();
    for arguments in ["--loss 101", "--loss nan", "--seconds 0", "--rtt 9000", "--out show.retake"]
    {
        folder.refuses(
            &format!("demo --no-view {arguments}"),
            &[arguments.split_once(' ').unwrap().1],
        );
    }
    assert!(folder.run("demo --no-view --loss 100 --seconds 11", 0).err.contains("was dropped"));
}

#[test]
fn a_demo_of_football_records_the_ball_and_the_cars_at_each_end() {
    let folder = Folder::new();
    let printed = folder.ok("demo --game football --seconds 3 --no-view");
    assert!(printed.starts_with("A score of 0 to 0 in 3 s") && printed.contains("touches"));
    for name in ["server", "client-1", "client-4"] {
        folder.ok(&format!("check retake-demo/{name}.retake"));
        let state = folder.ok(&format!("state retake-demo/{name}.retake --at 2.5"));
        assert!(["ball", "Amber", "Dune"].iter().all(|word| state.contains(word)), "{state}");
    }
    let info = json_lines(&folder.ok("info retake-demo/server.retake --json")).remove(0);
    assert_eq!(info["duration"], 3.0);
    assert_eq!(info["meta"]["view"]["styles"]["ball"]["radius"], 1.0);
    folder.refuses("demo --game chess --no-view", &["arena", "football"]);
}
