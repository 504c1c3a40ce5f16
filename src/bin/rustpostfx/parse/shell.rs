//! Words that a shell, and then the parser of flags, reads back as they are.

use std::ffi::OsStr;
use std::path::Path;

pub fn path(path: &Path) -> String {
    let looks_like_flag = path.as_os_str().as_encoded_bytes().starts_with(b"-");
    if looks_like_flag {
        return word(Path::new(".").join(path));
    }
    word(path)
}

pub fn word(text: impl AsRef<OsStr>) -> String {
    let text = text.as_ref();
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_./".contains(byte);
    let bytes = text.as_encoded_bytes();
    if !bytes.is_empty() && bytes.iter().all(is_plain) {
        return text.display().to_string();
    }
    glib::shell_quote(text).display().to_string()
}
