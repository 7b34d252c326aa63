//! Puts what each end tells its game into JSON.

use std::collections::BTreeMap;

use retake::{Entity, Event, Frame, Player, Row};
use retake_net::{Client, ClientEvent, DisconnectReason, Server, ServerEvent};
use serde_json::{Value as Json, json};

use super::game::PLAYER;
use crate::game::passage;

/// Notes a client's frames, each by how it differs from the one before.
#[derive(Default)]
pub struct Observer {
    entities: BTreeMap<Entity, Json>,
}

impl Observer {
    pub fn frame(&mut self, frame: Frame<'_>) -> Json {
        let world = frame.world();
        let entities = world.entities().map(|info| {
            let rows = world.rows(info.id).map(|row| (row.name(), fields(row)));
            let gone_keys = world.gone_keys_of(Some(info.id)).map(|(key, _)| &*key.name);
            let state = json!({
                "id": info.id.id(),
                "template": &*info.template,
                "parent": info.parent.map(Entity::id),
                "owner": info.owner,
                "key": info.key.as_ref().map(|key| &*key.name),
                "gone_keys": gone_keys.collect::<Vec<_>>(),
                "components": rows.collect::<BTreeMap<_, _>>(),
            });
            (info.id, state)
        });
        let before = std::mem::replace(&mut self.entities, entities.collect());
        let changed = self.entities.iter().filter(|(id, state)| before.get(id) != Some(state));
        let mut passages: Vec<_> = passage(frame).map(|(how, it)| (it.id(), how)).collect();
        passages.sort();
        json!({
            "tick": frame.tick(),
            "passages": passages,
            "changed": changed.map(|(_, state)| state).collect::<Vec<_>>(),
            "teleported": frame.teleported().iter().map(|it| it.id()).collect::<Vec<_>>(),
            "events": frame.events().iter().map(event).collect::<Vec<_>>(),
        })
    }
}

pub fn client_news(client: &mut Client) -> Vec<Json> {
    let news = std::iter::from_fn(|| client.poll_event()).filter_map(|news| match news {
        ClientEvent::Connected { owner, .. } => Some(json!({ "connected": owner })),
        ClientEvent::Disconnected(reason) => Some(json!({ "ended": format!("{reason:?}") })),
        ClientEvent::KillCam { killer, replay, .. } => {
            let (mut player, mut observer) = (Player::untyped(&replay), Observer::default());
            let next = || Some(observer.frame(player.step().unwrap()?));
            Some(
                json!({ "killer": killer, "kill_cam": std::iter::from_fn(next).collect::<Json>() }),
            )
        }
        _ => None,
    });
    news.collect()
}

/// What the recorded player did, with their input for the next tick if it has come.
pub fn server_news(server: &mut Server) -> Vec<Json> {
    let news = std::iter::from_fn(|| server.poll_event()).filter_map(|news| match news {
        ServerEvent::Connected { owner: PLAYER, .. } => Some(json!({ "connected": PLAYER })),
        ServerEvent::Disconnected { owner: PLAYER, reason, .. } => {
            // The server's own words for a refusal may change.
            let is_refusal = matches!(reason, DisconnectReason::Incompatible(_));
            Some(json!({ "ended": if is_refusal { "refused".into() } else { reason.to_string() } }))
        }
        ServerEvent::Call { call, .. } => Some(json!({ "call": event(&call) })),
        ServerEvent::Refused { call, reason, .. } => panic!("{call:?}: {reason}"),
        _ => None,
    });
    let mut news: Vec<_> = news.collect();
    for (turn, input) in server.turn_events() {
        if let Some(input) = input.filter(|_| turn.owner() == Some(PLAYER) && !turn.is_guessed()) {
            news.push(json!({ "input": event(input), "view_tick": turn.view_tick() }));
        }
    }
    news
}

fn event(event: &Event) -> Json {
    json!({
        "name": event.name(),
        "subject": event.subject().map(Entity::id),
        "fields": fields(event.row()),
    })
}

fn fields(row: Row<'_>) -> Json {
    serde_json::from_str(&row.to_value().to_string()).unwrap()
}
