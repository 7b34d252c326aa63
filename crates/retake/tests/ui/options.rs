use retake::Replicate;

#[derive(Replicate)]
struct Flag {
    #[retake(precision = 0.1)]
    on: bool,
}

#[derive(Replicate)]
struct Label {
    #[retake(precision = 0.1)]
    text: Option<String>,
}

#[derive(Replicate)]
struct Turn {
    #[retake(quat)]
    axis: [f32; 3],
}

type Maybe = Option<u8>;

#[derive(Replicate)]
struct Twice {
    slots: Vec<Option<Maybe>>,
}

fn main() {}
