use retake::Replicate;

#[derive(Replicate)]
struct SameName {
    x: f32,
    #[retake(name = "x")]
    y: f32,
}

#[derive(Replicate)]
struct SameFormerName {
    #[retake(was = "z")]
    x: f32,
    #[retake(was = "z")]
    y: f32,
}

#[derive(Replicate)]
enum SameVariant {
    A,
    #[retake(name = "A")]
    B,
}

#[derive(Replicate)]
#[retake(name = "$body")]
struct Reserved;

#[derive(Replicate)]
struct UnknownRate {
    position: f32,
    #[retake(rate_of = "postion")]
    velocity: f32,
}

#[derive(Replicate)]
struct OwnRate {
    #[retake(rate_of = "x")]
    x: f32,
}

fn main() {}
