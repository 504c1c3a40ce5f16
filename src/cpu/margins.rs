//! Mirrors a row into its margins, so that a filter needs no test for the border.

use std::ops::Range;

/// Continues the `samples` of `row` by `margin` on the left, the right or both `sides`.
#[inline(always)]
pub fn mirror_outwards<T: Copy>(
    row: &mut [T],
    samples: Range<usize>,
    margin: usize,
    sides: [bool; 2],
) {
    // A run of a fixed length takes a few instructions.
    const RUN: usize = 8;
    if samples.len() >= RUN && margin <= RUN {
        return reflect(row, &samples, RUN, sides);
    }
    // A margin that is wider than the row takes several reflections, each of all before it.
    let mut done = 0;
    while done < margin {
        let length = (samples.len() + done).min(margin - done);
        reflect(
            row,
            &(samples.start - done..samples.end + done),
            length,
            sides,
        );
        done += length;
    }
}

#[inline(always)]
fn reflect<T: Copy>(
    row: &mut [T],
    samples: &Range<usize>,
    length: usize,
    [left, right]: [bool; 2],
) {
    if left {
        let (outer, inner) = row[samples.start - length..][..2 * length].split_at_mut(length);
        outer.copy_from_slice(inner);
        outer.reverse();
    }
    if right {
        let (inner, outer) = row[samples.end - length..][..2 * length].split_at_mut(length);
        outer.copy_from_slice(inner);
        outer.reverse();
    }
}
