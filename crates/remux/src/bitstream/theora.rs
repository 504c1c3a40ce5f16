//! Theora's encoder gives an empty packet for a frame that does not change, which FFmpeg leaves out.

use super::bits::BitWriter;

/// The shortest run that each code stands for, and how many bits add to that.
const RUN_CODES: [(u32, u32); 7] = [(1, 0), (2, 1), (4, 1), (6, 2), (10, 3), (18, 4), (34, 12)];
const LONGEST_RUN: u32 = 4129;

/// Returns an inter frame in which no block is coded. Chroma's sides are shifted right by `chroma_shifts`.
pub fn repeat(size: [u32; 2], chroma_shifts: [u32; 2]) -> Vec<u8> {
    let superblocks = |shifts: [u32; 2]| {
        let along = |axis: usize| (size[axis].next_multiple_of(16) >> shifts[axis]).div_ceil(32);
        along(0) * along(1)
    };
    let count = superblocks([0, 0]) + 2 * superblocks(chroma_shifts);
    let mut bits = BitWriter::default();
    // An inter frame with one quantizer, which nothing uses.
    bits.write(0b01u8, 2).write(0u8, 7);
    // No superblock is partly coded, and none is fully coded.
    write_zeros(&mut bits, count);
    write_zeros(&mut bits, count);
    // The coding of modes, that of motion vectors, and four Huffman tables.
    bits.write(7u8, 3).write(1u8, 1).write(0u16, 16).finish()
}

fn write_zeros(bits: &mut BitWriter, mut count: u32) {
    while count > 0 {
        let run = count.min(LONGEST_RUN);
        let code = RUN_CODES.partition_point(|&(shortest, _)| shortest <= run) - 1;
        let (shortest, width) = RUN_CODES[code];
        // The flag's value, and the code's number in unary. The last code has no closing zero.
        bits.write(false, 1).write(u32::MAX, code as u32);
        bits.write(false, u32::from(code + 1 < RUN_CODES.len()));
        bits.write(run - shortest, width);
        count -= run;
    }
}
