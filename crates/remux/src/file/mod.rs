//! Files. A [`Source`] names a file and says how to treat it. It opens as an [`Input`], which checks
//! every read against the file's length. An [`Output`] can go back to fill in a size.

mod input;
mod output;
mod source;

pub use input::{Input, READING, Salvageable};
pub use output::{Output, WRITING, rewound};
pub use source::Source;
