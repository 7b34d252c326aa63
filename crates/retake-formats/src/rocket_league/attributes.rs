//! The fields of every kind of attribute. Names are those of boxcars unless they mislead.

use boxcars::{
    ActiveActor, AppliedDamage, Attribute, CamSettings, ClubColors, DamageState, Demolish,
    DemolishExtended, DemolishFx, Explosion, ExtendedExplosion, HonorDuelChallenge, Impulse,
    Loadout, LoadoutsOnline, LogoData, MusicStinger, ObjectId, Pickup, PickupInfo, PickupNew,
    PrivateMatchSettings, Product, ProductValue, Ps4Id, PsyNetId, RemoteId, RepStatTitle,
    ReplicatedBoost, Reservation, RigidBody, Rotation, SwitchId, TeamLoadout, TeamPaint, UniqueId,
    Vector3f, Welded,
};

use super::actors::Actors;
use super::convert::{Bytes, Choice, Convert, Reference, choice, record};
use super::version::Version;

choice!(Attribute {
    ActiveActor(it): Reference = &reference(*it),
    AppliedDamage(it): AppliedDamage = it,
    Boolean(it): bool = it,
    Byte(it): u8 = it,
    CamSettings(it): CamSettings = it,
    ClubColors(it): ClubColors = it,
    DamageState(it): DamageState = it,
    Demolish(it): Demolish = it,
    DemolishExtended(it): DemolishExtended = it,
    DemolishFx(it): DemolishFx = it,
    Enum(it): u16 = it,
    Explosion(it): Explosion = it,
    ExtendedExplosion(it): ExtendedExplosion = it,
    FlaggedByte(flag, value): FlaggedByte = &FlaggedByte(*flag, *value),
    Float(it): f32 = it,
    GameMode(bits, value): GameMode = &GameMode(*bits, *value),
    HonorDuelChallenge(it): HonorDuelChallenge = it,
    Impulse(it): Impulse = it,
    Int(it): i32 = it,
    Int64(it): i64 = it,
    Loadout(it): Loadout = it,
    LoadoutOnline(it): Vec<Vec<Product>> = it,
    LoadoutsOnline(it): LoadoutsOnline = it,
    Location(it): Vector3f = it,
    LogoData(it): LogoData = it,
    MusicStinger(it): MusicStinger = it,
    PartyLeader(it): Option<Box<UniqueId>> = it,
    Pickup(it): Pickup = it,
    PickupInfo(it): PickupInfo = it,
    PickupNew(it): PickupNew = it,
    PlayerHistoryKey(it): u16 = it,
    PrivateMatch(it): PrivateMatchSettings = it,
    QWord(it): u64 = it,
    RepStatTitle(it): RepStatTitle = it,
    ReplicatedBoost(it): ReplicatedBoost = it,
    Reservation(it): Reservation = it,
    RigidBody(it): RigidBody = it,
    Rotation(it): Rotation = it,
    StatEvent(it): Reference = &Reference(it.unknown1, it.object_id),
    String(it): String = it,
    TeamLoadout(it): TeamLoadout = it,
    TeamPaint(it): TeamPaint = it,
    Title(a, b, c, d, e, f, g, h): Title = &Title([*a, *b, *h], [*c, *d, *e, *f, *g]),
    UniqueId(it): UniqueId = it,
    Welded(it): Welded = it,
});

fn reference(actor: ActiveActor) -> Reference {
    Reference(actor.active, actor.actor.0)
}

// Variants whose data boxcars does not name.

struct FlaggedByte(bool, u8);
struct GameMode(u8, u8);
struct Title([bool; 3], [u32; 5]);
struct Certified(u32, u32);

record!(FlaggedByte as it { flag: bool = it.0, value: u8 = it.1 });
record!(GameMode as it { bits: u8 = it.0, value: u8 = it.1 });
record!(Title as it { flags: Vec<bool> = it.0.to_vec(), numbers: Vec<u32> = it.1.to_vec() });
record!(Certified as it { stat: u32 = it.0, value: u32 = it.1 });

// Play.

// In 256ths of a turn. Pitch is sent first, and boxcars calls it yaw.
record!(Rotation as it { pitch: Option<i8> = it.yaw, yaw: Option<i8> = it.pitch, roll: Option<i8> });
record!(AppliedDamage { id: u8, position: Vector3f, damage_index: i32, total_damage: i32 });
record!(DamageState as it {
    tile_state: u8,
    offender: Reference = Reference(it.damaged, it.offender.0),
    ball_position: Vector3f,
    direct_hit: bool,
    unknown1: bool,
});
record!(Demolish as it {
    attacker: Reference = Reference(it.attacker_flag, it.attacker.0),
    victim: Reference = Reference(it.victim_flag, it.victim.0),
    attack_velocity: Vector3f,
    victim_velocity: Vector3f,
});
record!(DemolishExtended as it {
    attacker_pri: Reference = reference(it.attacker_pri),
    self_demo: Reference = reference(it.self_demo),
    self_demolish: bool,
    goal_explosion_owner: Reference = reference(it.goal_explosion_owner),
    attacker: Reference = reference(it.attacker),
    victim: Reference = reference(it.victim),
    attacker_velocity: Vector3f,
    victim_velocity: Vector3f,
});
record!(DemolishFx as it {
    custom_demo: Reference = Reference(it.custom_demo_flag, it.custom_demo_id),
    attacker: Reference = Reference(it.attacker_flag, it.attacker.0),
    victim: Reference = Reference(it.victim_flag, it.victim.0),
    attack_velocity: Vector3f,
    victim_velocity: Vector3f,
});
record!(Explosion as it { actor: Reference = Reference(it.flag, it.actor.0), location: Vector3f });
record!(ExtendedExplosion as it {
    explosion: Explosion,
    secondary_actor: Reference = Reference(it.unknown1, it.secondary_actor.0),
});
record!(Impulse { compressed_rotation: i32, speed: f32 });
record!(MusicStinger as it { cue: Reference = Reference(it.flag, it.cue as i32), trigger: u8 });
record!(Pickup as it { instigator: Reference = it.instigator.into(), picked_up: bool });
record!(PickupNew as it { instigator: Reference = it.instigator.into(), picked_up: u8 });
record!(PickupInfo as it {
    available_pickups: Vec<Reference> = it.available_pickups.map(reference).into(),
    items_are_preview: bool,
});
record!(ReplicatedBoost { grant_count: u8, boost_amount: u8, unused1: u8, unused2: u8 });
record!(Welded as it {
    actor: Reference = Reference(it.active, it.actor.0),
    offset: Vector3f,
    mass: f32,
    rotation: Rotation,
});

// Looks.

record!(CamSettings {
    fov: f32,
    height: f32,
    angle: f32,
    distance: f32,
    stiffness: f32,
    swivel: f32,
    transition: Option<f32>,
    camera_accel_rate: Option<f32>,
    camera_decel_rate: Option<f32>,
    free_look_speed: Option<f32>,
    unconstrain_rotation: Option<bool>,
    free_look_smoothing: Option<bool>,
});
record!(ClubColors { blue_flag: bool, blue_color: u8, orange_flag: bool, orange_color: u8 });
record!(Loadout {
    version: u8,
    body: u32,
    decal: u32,
    wheels: u32,
    rocket_trail: u32,
    antenna: u32,
    topper: u32,
    unknown1: u32,
    unknown2: Option<u32>,
    engine_audio: Option<u32>,
    trail: Option<u32>,
    goal_explosion: Option<u32>,
    banner: Option<u32>,
    product_id: Option<u32>,
});
record!(LoadoutsOnline {
    blue: Vec<Vec<Product>>,
    orange: Vec<Vec<Product>>,
    unknown1: bool,
    unknown2: bool,
});
record!(LogoData { logo_id: u32, swap_colors: bool });
record!(Product as it { unknown: bool, object: ObjectId = it.object_ind, value: ProductValue });
choice!(ProductValue {
    NoColor: () = &(),
    Absent: () = &(),
    OldColor(it): u32 = it,
    NewColor(it): u32 = it,
    OldPaint(it): u32 = it,
    NewPaint(it): u32 = it,
    Title(it): String = it,
    SpecialEdition(it): u32 = it,
    OldTeamEdition(it): u32 = it,
    NewTeamEdition(it): u32 = it,
    Certified { stat, value }: Certified = &Certified(*stat, *value),
});
record!(RepStatTitle { unknown: bool, name: String, unknown2: bool, index: u32, value: u32 });
record!(TeamLoadout { blue: Loadout, orange: Loadout });
record!(TeamPaint {
    team: u8,
    primary_color: u8,
    accent_color: u8,
    primary_finish: u32,
    accent_finish: u32,
});

// Players and the lobby.

record!(HonorDuelChallenge { challenger: UniqueId, defender: UniqueId });
record!(PrivateMatchSettings {
    mutators: String,
    joinable_by: u32,
    max_players: u32,
    game_name: String,
    password: String,
    flag: bool,
});
record!(Reservation {
    number: u32,
    unique_id: UniqueId,
    name: Option<String>,
    unknown1: bool,
    unknown2: bool,
    unknown3: Option<u8>,
});
record!(UniqueId { system_id: u8, remote_id: RemoteId, local_id: u8 });
choice!(RemoteId {
    SplitScreen(it): u32 = it,
    Epic(it): String = it,
    PlayStation(it): Ps4Id = it,
    PsyNet(it): PsyNetId = it,
    QQ(it): u64 = it,
    Steam(it): u64 = it,
    Switch(it): SwitchId = it,
    Xbox(it): u64 = it,
});
record!(Ps4Id as it { online_id: u64, name: String, unknown1: Bytes = Bytes(&it.unknown1) });
record!(PsyNetId as it { online_id: u64, unknown1: Bytes = Bytes(&it.unknown1) });
record!(SwitchId as it { online_id: u64, unknown1: Bytes = Bytes(&it.unknown1) });
