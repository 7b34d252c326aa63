use retake::Replicate;

#[derive(Replicate)]
struct Unknown {
    #[retake(precison = 0.1)]
    x: f32,
}

#[derive(Replicate)]
struct Audience {
    #[retake(audience = "onwer")]
    x: f32,
}

#[derive(Replicate)]
struct Blend {
    #[retake(blend = "liner")]
    x: f32,
}

#[derive(Replicate)]
#[retake(precision = 0.1)]
struct Misplaced(f32);

#[derive(Replicate)]
struct Twice {
    #[retake(role = "a", role = "b")]
    x: f32,
}

#[derive(Replicate)]
struct Zero {
    #[retake(precision = 0)]
    x: f32,
}

#[derive(Replicate)]
struct Negative {
    #[retake(precision = -0.5)]
    x: f32,
}

#[derive(Replicate)]
struct NoValue {
    #[retake(default)]
    x: f32,
}

#[derive(Replicate)]
struct Flag {
    #[retake(skip = true)]
    x: f32,
}

#[derive(Replicate)]
struct Skipped {
    #[retake(skip, precision = 1)]
    x: f32,
}

#[derive(Replicate)]
#[retake(version = 0)]
struct Version;

fn main() {}
