//! Writes results to standard output, and notes and errors to standard error.

use std::io::{self, Write};

use console::style;

use super::text::printable;

/// Unlike `print!`, this does not panic on a closed pipe.
pub fn print(text: &str) -> io::Result<()> {
    let mut out = io::stdout().lock();
    let written = out.write_all(text.as_bytes()).and_then(|()| out.flush());
    written.map_err(|error| io::Error::new(error.kind(), format!("standard output: {error}")))
}

pub fn print_json(object: &serde_json::Value) -> io::Result<()> {
    print(&(arboret::export::words::json_text(object) + "\n"))
}

pub fn print_note(message: &str) {
    print_diagnostic(style("note:").yellow(), message);
}

pub fn print_error(message: &str) {
    print_diagnostic(style("error:").red(), message);
}

fn print_diagnostic(label: console::StyledObject<&str>, message: &str) {
    // A failure to write to standard error cannot be reported.
    let _ = writeln!(io::stderr(), "{} {}", label.bold().for_stderr(), printable(message));
}
