use retake::Replicate;

#[derive(Replicate)]
union Union {
    x: f32,
}

#[derive(Replicate)]
struct Borrowed<'a>(&'a str);

#[derive(Replicate)]
enum Empty {}

#[derive(Replicate)]
struct Tree {
    children: Vec<Tree>,
}

#[derive(Replicate)]
enum Chain {
    End,
    Link(Box<Self>),
}

fn main() {}
