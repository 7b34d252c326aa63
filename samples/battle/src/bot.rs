//! Players that need no people. A replay holds their commands, so they can change with no new
//! version of the rules.

use std::time::Duration;

use retake::Entity;
use retake_lockstep::{InputRecorder, InputRecorderBuilder, Result, Rng, Simulation};
use serde_json::json;

use crate::rules::{Battle, Card, Command, DECK_SIZE, MAX_COPIES, NAMES, Setup, hero};

/// The settings that a match is recorded with.
pub fn recording() -> InputRecorderBuilder<Battle> {
    let players: Vec<_> =
        NAMES.iter().zip(0..).map(|(name, owner)| json!({"owner": owner, "name": name})).collect();
    // A block for each command would take more room than the command.
    let builder = InputRecorder::builder().block_duration(Duration::from_secs(60));
    builder.hash_every(10).meta("title", NAMES.join(" against ")).meta("players", players)
}

/// Has two bots play a match, one command a tick, and gives its file.
pub fn play(recording: InputRecorderBuilder<Battle>, seed: u64) -> Result<Vec<u8>> {
    // Not the rules' generator: a rerun has no bots to draw from it.
    let mut rng = Rng::new(!seed);
    let setup = Setup { decks: [(); 2].map(|()| deck(&mut rng)) };
    let mut recording = recording.start(Vec::new(), seed, setup)?;
    recording.end_tick()?;
    while !recording.is_over() {
        let battle = recording.simulation();
        recording.input(battle.active_player(), choose(battle, &mut rng))?;
        recording.end_tick()?;
    }
    recording.finish()
}

fn deck(rng: &mut Rng) -> Vec<Card> {
    let mut cards = Card::ALL.repeat(MAX_COPIES);
    rng.shuffle(&mut cards);
    cards.truncate(DECK_SIZE);
    cards
}

/// Any legal play or attack, though no blow that only loses the attacker.
fn choose(battle: &Battle, rng: &mut Rng) -> Command {
    let player = battle.active_player();
    let fighters = battle.fighters();
    let mut commands = Vec::new();
    for &card in &battle.side(player).hand {
        let targets = fighters.iter().copied().map(Some).chain([None]);
        commands.extend(targets.map(|target| Command::Play { card, target }));
    }
    let kills = |a, b| battle.stat(a, "attack") >= battle.stat(b, "health");
    for &attacker in &fighters {
        let worthwhile = |&&target: &&Entity| {
            target == hero(1 - player) || kills(attacker, target) || !kills(target, attacker)
        };
        let targets = fighters.iter().filter(worthwhile);
        commands.extend(targets.map(|&target| Command::Attack { attacker, target }));
    }
    commands.retain(|command| battle.check(player, command).is_ok());
    rng.choose(&commands).copied().unwrap_or(Command::EndTurn)
}
