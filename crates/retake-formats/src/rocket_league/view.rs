//! How the viewer should draw a match, which holds no shapes. Lengths are in centimetres.

use serde_json::{Value as Json, json};

/// How the names of maps with the standard pitch begin. Other maps get no markings.
const STANDARD_MAPS: [&str; 15] = [
    "arc_standard_",
    "beach_",
    "chn_stadium_",
    "cs_",
    "eurostadium_",
    "farm_",
    "music_",
    "neotokyo_standard_",
    "park_",
    "stadium_",
    "trainstation_",
    "underwater_",
    "utopiastadium_",
    "wasteland_night_s_",
    "wasteland_s_",
];
/// From the centre spot.
const SIDE: i32 = 4096;
const END: i32 = 5120;
const POST: i32 = 893;
const NET: i32 = 6000;
const CROSSBAR: i32 = 643;
/// How much each corner takes off the two walls that it joins.
const CORNER: i32 = 1152;

pub(super) fn describe(map: &str) -> Json {
    let car = json!({"size": [118, 84, 36], "label": true});
    let ball = json!({"radius": 93, "color": "#f2f4f8"});
    let mut view = json!({
        "up": "z",
        "left_handed": true,
        "styles": {"Archetypes.Ball.*": ball, "Archetypes.Car.*": car, "*:CarArchetype": car},
    });
    let map = map.to_ascii_lowercase();
    if STANDARD_MAPS.iter().any(|start| map.starts_with(start)) {
        view["markings"] = Json::from_iter([half(-1, "#4da3ff"), half(1, "#ff8f40")].concat());
    }
    view
}

/// The walls and the goal on one side of the halfway line.
fn half(sign: i32, color: &str) -> [Json; 3] {
    let end = sign * END;
    let net = sign * NET;
    let corner = sign * (END - CORNER);
    let walls = [[SIDE, 0], [SIDE, corner], [SIDE - CORNER, end]];
    let mirrored = walls.iter().rev().map(|&[x, y]| [-x, y]);
    let walls: Vec<_> = walls.into_iter().chain(mirrored).chain([[SIDE, 0]]).collect();
    let floor = [[POST, end], [POST, net], [-POST, net], [-POST, end]];
    let mouth = [[POST, end, 0], [POST, end, CROSSBAR], [-POST, end, CROSSBAR], [-POST, end, 0]];
    [
        json!({"points": walls}),
        json!({"points": floor, "color": color}),
        json!({"points": mouth, "color": color}),
    ]
}
