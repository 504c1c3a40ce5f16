//! Xiph lacing: a number stored as the sum of its bytes, up to the first that is not 255. SEI
//! messages store their type and size in the same way.

/// Reads a number and advances `bytes` past it.
pub fn read(bytes: &mut &[u8]) -> Option<usize> {
    let last = bytes.iter().position(|&byte| byte != 255)?;
    Some(255 * last + usize::from(bytes.split_off(..=last)?[last]))
}

pub fn encode(number: usize) -> impl Iterator<Item = u8> {
    std::iter::repeat_n(255, number / 255).chain([(number % 255) as u8])
}
