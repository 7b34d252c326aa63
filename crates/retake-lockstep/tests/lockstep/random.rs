use retake_lockstep::Rng;

/// These are the numbers that PCG's reference program prints for the seed 42 on stream 54.
#[test]
fn the_stream_is_pcg32() {
    let mut rng = Rng::new(42);
    let expected = [0xa15c02b7, 0x7b47f409, 0xba1d3330, 0x83d2f293, 0xbfa4784b, 0xcbed606e];
    assert_eq!(expected.map(|_| rng.next_u32()), expected);
}

/// Each follows from the numbers above, so a change to how they are used breaks old replays.
#[test]
fn what_is_drawn_from_the_stream_is_pinned() {
    let mut rng = Rng::new(42);
    assert_eq!([100; 6].map(|bound| rng.below(bound)), [63, 48, 72, 51, 74, 79]);
    assert_eq!(Rng::new(42).fraction(), 0xa15c02 as f32 / 16_777_216.0);
    assert_eq!(Rng::new(42).choose(&['a', 'b', 'c']), Some(&'b'));
    let mut cards = [0, 1, 2, 3, 4];
    Rng::new(42).shuffle(&mut cards);
    assert_eq!(cards, [0, 4, 2, 1, 3]);
}

#[test]
fn nothing_to_choose_from_is_no_panic() {
    let mut rng = Rng::new(1);
    assert_eq!((rng.below(0), rng.choose::<u8>(&[])), (0, None));
}
