//! A client whose rules differ from its server's.

use retake_abilities::Rulebook;

use crate::table::{RULES, Table, lag, value};

/// Two players whose rules have `old` where the server's have `new`.
fn hotfixed(old: &str, new: &str) -> Table {
    assert!(RULES.contains(old), "{old}");
    Table::hotfixed(&[lag(100), lag(100)], &RULES.replace(old, new))
}

fn refusal(old: &str, new: &str) -> Option<String> {
    hotfixed(old, new).seats[0].client.disconnect_reason().map(ToString::to_string)
}

#[test]
fn a_client_plays_on_by_the_servers_damage() {
    let mut table = hotfixed(r#""health", add = -1 }"#, r#""health", add = -7 }"#);
    table.tap("fireball");
    table.run(100);
    assert_eq!(value(&table.world, table.seats[1].pawn, "health"), 993.0);
    assert_eq!(table.seats[1].shown("health"), 993.0);
    assert_eq!(table.seats[0].shown("mana"), 80.0);
    table.assert_agreed();
}

#[test]
fn numbers_that_a_client_does_not_predict_may_change() {
    for (old, new) in [
        ("freeze = { duration = 1,", "freeze = { duration = 3,"),
        ("blessing = { duration = 1,", "blessing = { duration = 2,"),
        ("to = 4321", "to = 1234"),
        ("times = -0.001", "times = -0.002"),
        ("below = 50", "below = 40"),
        ("base = 1000", "base = 900"),
        ("[effects]", "[effects]\nslap = { modifiers = [{ attribute = 'health', add = -3 }] }"),
        // The same meaning in other words.
        ("cost = { mana = 20 }", "policy = 'predicted'\nchannel = false\ncost.mana = 2e1"),
        (r#"{ do = "targets" }"#, r#"{ from = "others", do = "targets" }"#),
    ] {
        assert_eq!(refusal(old, new), None, "{new}");
    }
}

#[test]
fn what_a_client_would_predict_wrongly_is_refused_by_name() {
    for (old, new, name) in [
        ("cost = { mana = 20 }", "cost = { mana = 25 }", "ability fireball"),
        ("dashing = { duration = 0.5", "dashing = { duration = 0.6", "effect dashing"),
        ("full = 2", "full = 3", "ability charged"),
        ("max = 50", "max = 60", "attribute stamina"),
        (
            "blessing = { duration = 1,",
            "blessing = { modifiers = [{ attribute = 'mana', add = 1 }], duration = 1,",
            "effect blessing",
        ),
        ("[abilities]", "[abilities]\nwave = {}", "ability wave"),
    ] {
        let reason = refusal(old, new).unwrap_or_default();
        assert!(reason.contains(name), "{new}: {reason}");
    }
}

#[test]
fn a_checksum_tells_each_change_of_meaning() {
    let checksums = |toml: &str| {
        let rules = Rulebook::builder().toml("rules.toml", toml).build().unwrap();
        let schema = rules.describe(retake::Schema::builder()).build().unwrap();
        schema.component("abilities:Rulebook").unwrap().fields[0].default.clone()
    };
    let plain = checksums("effects.e = { duration = 1 }");
    assert_eq!(plain, checksums("effects.e = { tags = [], predicted = true, duration = 1.0 }"));
    for other in ["duration = 2", "duration = 1, stacking = {}", "duration = 1, predicted = false"]
    {
        assert_ne!(plain, checksums(&format!("effects.e = {{ {other} }}")), "{other}");
    }
}

#[test]
fn damage_to_others_and_its_stages_may_change_until_a_client_takes_such_a_hit() {
    let rules = "attributes.health = {}
        damage.stages = [{ do = 'multiply', by = 2 }, { do = 'deal', attribute = 'health' }]
        abilities.a.steps = [{ do = 'targets', radius = 4 }, { do = 'hit', amount = 30 }]";
    let predicted = |toml: &str| {
        let rules = Rulebook::builder().toml("rules.toml", toml).build().unwrap();
        let schema = rules.describe(retake::Schema::builder()).build().unwrap();
        format!("{:?}", schema.component("abilities:Prediction").unwrap())
    };
    let differs = |rules: &str, old, new| predicted(rules) != predicted(&rules.replace(old, new));
    assert!(!differs(rules, "30", "35") && !differs(rules, "by = 2", "by = 3"));
    assert!(differs(rules, "radius = 4", "radius = 5"));
    let on_self = rules.replace("amount =", "to = 'self', amount =");
    assert!(differs(&on_self, "30", "35") && differs(&on_self, "by = 2", "by = 3"));
}
