use retake::Replicate;

struct Handle;

#[derive(Replicate)]
struct Sprite {
    image: Handle,
}

fn main() {}
