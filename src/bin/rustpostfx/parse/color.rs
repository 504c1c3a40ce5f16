//! Parses the value of a colour flag.

pub fn parse(text: &str) -> Result<u32, String> {
    const OPAQUE: u32 = 0xff00_0000;
    let text = text.trim().to_lowercase();
    let digits = text.strip_prefix('#').or(text.strip_prefix("0x"));
    let digits = digits.unwrap_or(&text);
    let value = |digits: &str| {
        let is_plain = digits.bytes().all(|digit| digit.is_ascii_hexdigit());
        u32::from_str_radix(digits, 16).ok().filter(|_| is_plain)
    };
    let color = match digits.len() {
        3 if text.starts_with('#') => {
            let doubled = String::from_iter(digits.chars().flat_map(|digit| [digit; 2]));
            value(&doubled).map(|rgb| rgb | OPAQUE)
        }
        6 => value(digits).map(|rgb| rgb | OPAQUE),
        8 if text.starts_with("0x") => value(digits),
        8 => return Err("the opacity could be first or last; write 0xAARRGGBB".into()),
        _ => (digits == "0").then_some(0),
    };
    color.ok_or_else(|| "write '#rrggbb', or 0xAARRGGBB to give an opacity".into())
}
