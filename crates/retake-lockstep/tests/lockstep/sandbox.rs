//! Rules that do next to nothing, and never give an outcome.

use retake::{Replay, Replicate, Schema, World};
use retake_lockstep::{Fallible, InputRecorder, Simulation, Tick, verify};
use serde_json::{Value, json};

use crate::game::{json, open};

#[derive(Replicate, Default)]
struct Began {
    input: u8,
}

#[derive(Replicate, Default)]
#[retake(name = "abilities:LastCues")]
struct LastCues {
    input: u8,
}

struct Sandbox<const HAS_END: bool, const LAST_CUES: bool = false>;

impl<const HAS_END: bool, const LAST_CUES: bool> Simulation for Sandbox<HAS_END, LAST_CUES> {
    const RULES: &str = "sandbox 1";
    const HAS_END: bool = HAS_END;
    type Setup = ();
    type Input = u8;
    type Outcome = ();
    type Saved = ();

    fn schema() -> retake::Result<Schema> {
        let schema = Schema::builder().event::<Began>();
        if LAST_CUES { schema.event::<LastCues>() } else { schema }.build()
    }
    fn start(_: u64, (): &()) -> Fallible<Self> {
        Ok(Self)
    }
    fn check(&self, _: u64, _: &u8) -> Fallible {
        Ok(())
    }
    fn apply(&mut self, _: u64, &input: &u8, tick: &mut Tick) -> Fallible {
        tick.emit(&Began { input })?;
        if LAST_CUES {
            tick.emit(&LastCues { input })?;
        }
        Ok(())
    }
    fn outcome(&self) -> Option<Self::Outcome> {
        None
    }
    fn capture(&self, _: &mut World) -> Fallible {
        Ok(())
    }
    fn save(&self) {}
    fn load((): &()) -> Fallible<Self> {
        Ok(Self)
    }
}

fn recorded<S: Simulation<Setup = (), Input = u8>>() -> Replay {
    let mut recording = InputRecorder::<S>::builder().state(true).start(Vec::new(), 7, ()).unwrap();
    recording.input(0, 1).unwrap();
    open(recording.finish().unwrap())
}

fn stopped<S: Simulation<Setup = (), Input = u8>>() -> Value {
    let verdict = json(&verify::<S>(&recorded::<S>()));
    json!([verdict["verdict"], verdict["ended"]])
}

#[test]
fn only_rules_with_an_end_can_be_cut_short() {
    assert_eq!(stopped::<Sandbox<false>>(), json!(["valid", false]));
    assert_eq!(stopped::<Sandbox<true>>(), json!(["unfinished", null]));
}

#[test]
fn a_state_track_from_before_last_cues_were_events_still_verifies() {
    assert!(verify::<Sandbox<false, true>>(&recorded::<Sandbox<false>>()).is_valid());
    assert!(!verify::<Sandbox<false>>(&recorded::<Sandbox<false, true>>()).is_valid());
}
