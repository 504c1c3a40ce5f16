//! Mirrored borders: which sample stands for a position outside the image.

use std::ops::Range;

/// The sample that stands at `position` when a row is continued as `cba|abc|cba`.
pub fn mirror(position: i32, length: usize) -> usize {
    let length = length as i32;
    if (0..length).contains(&position) {
        return position as usize;
    }
    let phase = position.rem_euclid(2 * length);
    phase.min(2 * length - 1 - phase) as usize
}

/// The range of samples that [`mirror`] gives for `positions`.
pub fn mirrored(positions: Range<i32>, length: usize) -> Range<usize> {
    let ends = [positions.start, positions.end - 1];
    let [first_copy, last_copy] = ends.map(|end| end.div_euclid(length as i32));
    let [a, b] = ends.map(|end| mirror(end, length));
    match last_copy - first_copy {
        0 => a.min(b)..a.max(b) + 1,
        1 if last_copy % 2 == 0 => 0..a.max(b) + 1,
        1 => a.min(b)..length,
        _ => 0..length,
    }
}

/// The smallest range that holds all `ranges`.
pub fn hull<T: Ord + Default>(ranges: impl IntoIterator<Item = Range<T>>) -> Range<T> {
    let join = |a: Range<T>, b: Range<T>| a.start.min(b.start)..a.end.max(b.end);
    ranges.into_iter().reduce(join).unwrap_or_default()
}

/// Grows `range` to hold `other`. An empty range holds nothing, wherever it lies.
pub fn grow(range: &mut Range<usize>, other: Range<usize>) {
    let both = [range.clone(), other];
    *range = hull(both.into_iter().filter(|range| !range.is_empty()));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mirrored_range_holds_exactly_the_mirrors_of_its_positions() {
        for (length, start) in (1..6).flat_map(|length| (-14..14).map(move |s| (length, s))) {
            for end in start + 1..15 {
                let each = (start..end).map(|position| mirror(position, length));
                let expected = hull(each.map(|sample| sample..sample + 1));
                assert_eq!(mirrored(start..end, length), expected, "{start}..{end}");
            }
        }
    }
}
