//! Rules that version 0.1.0 could run give the worlds that it gave, so its input replays verify.

#[test]
fn old_rules_give_every_bit_that_the_first_release_gave() {
    // These came from running `released` against that version.
    assert_eq!([1, 2, 3].map(crate::released::play), [274_903_005, 3_946_814_850, 3_465_034_540]);
}
