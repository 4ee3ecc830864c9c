use super::*;

#[test]
fn slots_of_every_size_are_aligned_and_shared_only_by_disjoint_lives() {
    let (mut pool, mut taken) = (Pool::default(), Vec::new());
    for start in 0..400 {
        let bytes = [4, 32, 8, 16, 32, 8, 16][start as usize % 7];
        let life = Span::new(Position(start), 1 + start as usize * 7 % 23);
        let first = 8 * pool.take(bytes, life, [Slot::NONE; 2]).0;
        assert!(first.is_multiple_of(bytes));
        let overlaps = |&(end, from, to): &(_, u32, u32)| {
            end > life.start && from < first + bytes && first < to
        };
        assert!(!taken.iter().any(overlaps));
        taken.push((life.end, first, first + bytes));
    }
    assert!(pool.busy_until.len() < 100, "{} words", pool.busy_until.len());
}
